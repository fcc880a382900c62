"""Range from pictures, other than by a box's size."""
