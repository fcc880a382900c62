"""How far the aircraft goes before it is at rest."""

import math

from skytrack.messages.flight import Dynamics

REACTION_S = 0.35  # a gap closes no faster than in this time, which covers the estimate's lag


def stopping_distance_m(speed_mps: float, dynamics: Dynamics) -> float:
    """After a setpoint of zero."""
    speed_mps = max(speed_mps, 0.0)
    return dynamics.stop_delay_s * speed_mps + speed_mps**2 / (2 * dynamics.braking_mps2)


def room_for_m(speed_mps: float, dynamics: Dynamics) -> float:
    """The room ahead with which the gate allows this speed."""
    return stopping_distance_m(speed_mps, dynamics) + REACTION_S * speed_mps


def run_on_m(speed_mps: float, dynamics: Dynamics) -> float:
    """After this process has died."""
    return max(
        delay_s * speed_mps + speed_mps**2 / (2 * min(dynamics.braking_mps2, most_mps2))
        for delay_s, most_mps2 in dynamics.run_ons
    )


def run_on_speed_mps(room_m: float, dynamics: Dynamics) -> float:
    """The inverse of `run_on_m`."""
    return min(
        _speed_that_stops_in(room_m, delay_s, min(dynamics.braking_mps2, most_mps2))
        for delay_s, most_mps2 in dynamics.run_ons
    )


def _speed_that_stops_in(room_m: float, delay_s: float, braking_mps2: float) -> float:
    lag_mps = braking_mps2 * delay_s
    return math.sqrt(lag_mps**2 + 2 * braking_mps2 * max(room_m, 0.0)) - lag_mps
