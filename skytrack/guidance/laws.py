"""The guidance laws. Each gives the level acceleration that brings the aircraft to its station.

Proportional navigation only turns the line of sight; left alone, it would arrive at full speed. So
along that line all of its forms follow one closing speed, which falls to zero at the station.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from skytrack.geometry import along, unit
from skytrack.settings.flight import GainSettings

ARRIVAL_MPS2 = 1.5


@dataclass(frozen=True, slots=True)
class Approach:
    """Level vectors, as north + east·j."""

    error_m: complex  # from the aircraft to the station
    own_mps: complex
    station_mps: complex
    station_mps2: complex


Law = Callable[[Approach, GainSettings], complex]


def pursuit(approach: Approach, gains: GainSettings) -> complex:
    """Flies at the point where the station will be after the lookahead time."""
    closing = unit(approach.error_m) * _closing_mps(approach, gains)
    slip = approach.station_mps + closing - approach.own_mps
    return slip / gains.response_s + gains.feed_forward * approach.station_mps2


def ppn(approach: Approach, gains: GainSettings) -> complex:
    """Pure: turns the aircraft's own velocity at N times the rate of the line of sight."""
    sight = unit(approach.error_m)
    # With little speed, or with the station behind, there is no velocity to turn towards it.
    ahead = max(along(unit(approach.own_mps), sight), 0.0)
    heading = ahead * unit(approach.own_mps) + (1 - ahead) * sight
    turn = heading * 1j * gains.navigation * _swing_mps2(approach, gains)
    return _along_sight(approach, gains) + turn


def tpn(approach: Approach, gains: GainSettings) -> complex:
    """True: pushes across the line of sight by N times its rate times the closing speed."""
    across = unit(approach.error_m) * 1j
    return _along_sight(approach, gains) + across * gains.navigation * _swing_mps2(approach, gains)


def apn(approach: Approach, gains: GainSettings) -> complex:
    """Augmented: TPN, plus N/2 of the station's acceleration across the line of sight."""
    across = unit(approach.error_m) * 1j
    copied = gains.feed_forward * gains.navigation / 2 * along(approach.station_mps2, across)
    return tpn(approach, gains) + across * copied


def ogl(approach: Approach, gains: GainSettings) -> complex:
    """Optimal: the least effort that nulls both the miss and the relative velocity on arrival."""
    to_go_s = max(2 * gains.lookahead_s, math.sqrt(6 * abs(approach.error_m) / ARRIVAL_MPS2 / 2))
    slip = approach.station_mps - approach.own_mps
    steer = 6 * approach.error_m / to_go_s**2 + 4 * slip / to_go_s
    return steer + gains.feed_forward * approach.station_mps2


LAWS: dict[str, Law] = {"pursuit": pursuit, "ppn": ppn, "tpn": tpn, "apn": apn, "ogl": ogl}


def _closing_mps(approach: Approach, gains: GainSettings) -> float:
    distance_m = abs(approach.error_m)
    return min(distance_m / gains.lookahead_s, math.sqrt(2 * ARRIVAL_MPS2 * distance_m))


def _along_sight(approach: Approach, gains: GainSettings) -> complex:
    sight = unit(approach.error_m)
    return sight * along(pursuit(approach, gains), sight)


def _swing_mps2(approach: Approach, gains: GainSettings) -> float:
    """The line of sight's rate times the closing speed.

    It takes the wanted closing speed, not the actual one, which stays finite at the station.
    """
    sight = unit(approach.error_m)
    across_mps = along(approach.station_mps - approach.own_mps, sight * 1j)
    return across_mps * _closing_mps(approach, gains) / max(abs(approach.error_m), 1e-9)
