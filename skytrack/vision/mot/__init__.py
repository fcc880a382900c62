"""Multi-object tracking: every detected object, under an id."""
