"""The DJI Tello, by its text SDK."""
