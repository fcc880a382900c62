"""A stand-in for a DJI Tello, from its SDK guide and from recordings of its flight."""
