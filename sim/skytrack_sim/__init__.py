"""A multicopter, its autopilot, its pilot and its camera, simulated."""
