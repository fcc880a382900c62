"""Who is in control, and what may leave for the autopilot. No clock, socket or file."""
