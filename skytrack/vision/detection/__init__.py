"""Where the detector looks, and how its answer is read."""
