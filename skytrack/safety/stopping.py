"""How far the aircraft goes before it is at rest. Each covers PX4's longest by a tenth or more."""

import math

REACTION_S = 0.35  # a gap closes no faster than in this time, which covers the estimate's lag
# PX4 has taken up to 2.5 m from 3.1 m/s, 5.1 m from 6 m/s and 8.7 m from 10 m/s.
STOP_DELAY_S = 0.7
VERTICAL_DELAY_S = 0.4
# If this process dies, PX4 flies on for its 0.5 s timeout and then stops in Position or in Hold.
# Each is a delay in seconds and a deceleration in m/s². Its longest runs were
# 4.1 m from 2.5 m/s, 10 m from 5 m/s and 27.9 m from 10 m/s.
RUN_ONS = (1.65, 7.0), (1.21, 2.5)


def stopping_distance_m(speed_mps: float, braking_mps2: float) -> float:
    """After a setpoint of zero."""
    speed_mps = max(speed_mps, 0.0)
    return STOP_DELAY_S * speed_mps + speed_mps**2 / (2 * braking_mps2)


def room_for_m(speed_mps: float, braking_mps2: float) -> float:
    """The room ahead with which the gate allows this speed."""
    return stopping_distance_m(speed_mps, braking_mps2) + REACTION_S * speed_mps


def run_on_m(speed_mps: float, braking_mps2: float) -> float:
    return max(
        delay_s * speed_mps + speed_mps**2 / (2 * min(braking_mps2, most_mps2))
        for delay_s, most_mps2 in RUN_ONS
    )


def run_on_speed_mps(room_m: float, braking_mps2: float) -> float:
    """The inverse of `run_on_m`."""
    return min(
        _speed_that_stops_in(room_m, delay_s, min(braking_mps2, most_mps2))
        for delay_s, most_mps2 in RUN_ONS
    )


def _speed_that_stops_in(room_m: float, delay_s: float, braking_mps2: float) -> float:
    lag_mps = braking_mps2 * delay_s
    return math.sqrt(lag_mps**2 + 2 * braking_mps2 * max(room_m, 0.0)) - lag_mps
