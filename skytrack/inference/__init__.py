"""Loads and runs the neural networks."""
