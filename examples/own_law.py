"""skytrack with a guidance law that ties the aircraft to its station by a damped spring.

python examples/own_law.py sim formation --set follow.law=own
"""

from skytrack import api

RATE = 1.0  # radians a second


def spring(approach, gains):
    """Vectors are complex, north + east·j. Returns an acceleration in m/s²."""
    slip_mps = approach.station_mps - approach.own_mps
    return RATE**2 * approach.error_m + 2 * RATE * slip_mps


api.add_law(spring)
api.main()
