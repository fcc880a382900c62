"""What all autopilots that speak MAVLink have in common."""
