"""QGroundControl: a MAVLink tracking camera, and its video."""
