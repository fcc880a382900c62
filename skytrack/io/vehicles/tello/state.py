"""What the Tello's state lines tell of the aircraft.

The SDK guide gives velocity neither unit nor frame. In recorded flights it is in dm/s, with x along
yaw 0, y to the right of that and z down, and a line comes ten times a second.
"""

import math
import re
from dataclasses import replace

from skytrack.geometry import Quaternion, Vec3, between, from_euler, horizontal, ned, wrap_rad
from skytrack.history import History, between_points
from skytrack.messages.flight import STALE_S, Dynamics, Telemetry

FIELDS = ("roll", "pitch", "yaw", "vgx", "vgy", "vgz", "h", "tof", "bat", "time")
RANGE_CM = (30, 1000)  # of the rangefinder; it reads 10 on the ground
MOTORS_S = 1.5  # `time` counts the seconds for which the motors have run
HEIGHT_S = 0.5  # `h` comes in steps of 10 cm, so it only trims the integrated climb rate
POSE_REACH_S = 0.15
# It rolls on for 1.2 s worth of its speed. With this, the gate allows as much from 1 m/s up.
DYNAMICS = Dynamics(
    braking_mps2=0.6,
    # These have not been measured on a Tello.
    stop_delay_s=0.7,
    vertical_delay_s=0.4,
    run_ons=((1.65, 0.6),),
    velocity_gain_per_s=1.8,
    yaw_rate_share=0.94,
)


def parse_state(line: bytes) -> dict[str, int] | None:
    found = dict(re.findall(r"([a-z]+):(-?\d{1,5});", line[-1000:].decode("ascii", "replace")))
    return {name: int(found[name]) for name in FIELDS} if found.keys() >= {*FIELDS} else None


class TelloState:
    """Its place over the ground is reckoned from velocity, so it is true only for some seconds."""

    def __init__(self) -> None:
        self.newest: Telemetry | None = None
        self.positions = History(between_points, POSE_REACH_S)
        self._attitudes = History(between, POSE_REACH_S)
        self._state: dict[str, int] = {}
        self._yaw_rad = 0.0
        self._motors_s = -math.inf

    def hear(self, now_s: float, state: dict[str, int]) -> None:
        roll, pitch, yaw = (math.radians(state[name]) for name in ("roll", "pitch", "yaw"))
        velocity = state["vgx"] / 10, state["vgy"] / 10, state["vgz"] / 10
        place, down_m, yaw_rate_radps, resets = 0j, -state["h"] / 100, 0.0, 0
        if last := self.newest:
            place, resets, step_s = (
                horizontal(last.position_ned_m),
                last.frame_resets,
                now_s - last.time_s,
            )
            if step_s < STALE_S:
                place += (horizontal(velocity) + horizontal(last.velocity_ned_mps)) / 2 * step_s
                reckoned_m = last.position_ned_m[2] + velocity[2] * step_s
                down_m = reckoned_m + (down_m - reckoned_m) * step_s / HEIGHT_S
                # Wi-Fi delivers lines in lumps, but they were made a tenth of a second apart.
                yaw_rate_radps = wrap_rad(yaw - self._yaw_rad) / max(step_s, 0.1)
                yaw_rate_radps = (yaw_rate_radps + last.yaw_rate_radps) / 2
            else:
                resets += 1
            if state["time"] > self._state["time"]:
                self._motors_s = now_s
        self._state, self._yaw_rad = state, yaw
        ranged = RANGE_CM[0] <= state["tof"] <= RANGE_CM[1]
        self.newest = Telemetry(
            now_s,
            ned(place, down_m),
            velocity,
            from_euler(roll, pitch, yaw),
            DYNAMICS,
            yaw_rate_radps,
            # Home moves with it: a fence round a drifting home could push it towards the subject.
            home_ned_m=ned(place, 0.0),
            flying=ranged or now_s - self._motors_s < MOTORS_S,
            frame_resets=resets,
            clearance_m=state["tof"] / 100 * math.cos(roll) * math.cos(pitch) if ranged else None,
            battery_percent=state["bat"],
        )
        self.positions.add(now_s, self.newest.position_ned_m)
        self._attitudes.add(now_s, self.newest.attitude)

    def telemetry(self, piloted: bool, located: bool) -> Telemetry | None:
        return self.newest and replace(self.newest, rc_live=piloted, position_valid=located)

    def pose_at(self, time_s: float) -> tuple[Vec3, Quaternion] | None:
        position, attitude = self.positions.at(time_s), self._attitudes.at(time_s)
        return (position, attitude) if position and attitude else None
