"""Finds a board's camera and autopilot, and installs the service."""
