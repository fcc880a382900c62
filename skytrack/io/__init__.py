"""Cameras, autopilots and the host system."""
