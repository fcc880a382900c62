"""Measures a camera: its lens from a printed board, its delay and mounting from a flight."""
