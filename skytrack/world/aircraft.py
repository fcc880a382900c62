"""Our own aircraft's state at the time of a step."""

from dataclasses import replace

from skytrack.messages.flight import LARGEST, STALE_S, Telemetry


def carried_forward(now_s: float, aircraft: Telemetry | None) -> Telemetry | None:
    """None if it is stale or unsound."""
    if not aircraft or not abs(now_s - aircraft.time_s) <= STALE_S:
        return None
    numbers = *aircraft.position_ned_m, *aircraft.velocity_ned_mps, *aircraft.attitude
    if not sum(map(abs, (*numbers, *aircraft.home_ned_m))) < LARGEST:
        return None
    (north, east, down), (v_north, v_east, v_down) = numbers[:3], numbers[3:6]
    age_s = now_s - aircraft.time_s
    position = north + v_north * age_s, east + v_east * age_s, down + v_down * age_s
    return replace(aircraft, position_ned_m=position)
