"""The immutable values that pass between the parts."""
