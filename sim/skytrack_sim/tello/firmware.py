"""The commands and the state line of the Tello's SDK, on the simulator's multicopter."""

import cmath
import math
import re
from collections import deque
from random import Random

from skytrack.geometry import ned
from skytrack.messages.flight import Setpoint
from skytrack_sim.vehicle import STEP_S, Multicopter

STATE_EVERY_S = 0.1
SILENCE_S = 15.0  # without a command for this long, it lands
TAKE_OFF_M = 0.8
# Fits to recorded flights, less what the multicopter adds by itself.
FULL_STICK_MPS = (1.4, 2.3)
LEVEL_DELAY_S, LEVEL_LAG_S = 0.3, 0.3
FULL_TURN_RADPS = math.radians(62)
FULL_CLIMB_MPS = 1.0
STATE = (
    "pitch:%d;roll:%d;yaw:%d;vgx:%d;vgy:%d;vgz:%d;templ:60;temph:63;tof:%d;h:%d;bat:%d;"
    "baro:%.2f;time:%d;agx:0.00;agy:0.00;agz:-1000.00;\r\n"
)


class Firmware:
    """It keeps its last sticks for as long as no others come, which is the worst case."""

    def __init__(self, vehicle: Multicopter, random: Random) -> None:
        self.vehicle = vehicle
        self.phase = "grounded"
        self.streaming = False
        self.sees_ground = True  # without optical flow it reports no motion
        self.battery_percent = 90
        self.now_s = 0.0
        self.sticks = [0.0] * 4
        self._in_sdk_mode = False
        self._full_mps = random.uniform(*FULL_STICK_MPS)
        self._north_rad = random.uniform(-math.pi, math.pi)  # it has no compass
        self._replies: deque[bytes] = deque()
        self._delayed = deque([0j] * round(LEVEL_DELAY_S / STEP_S))
        self._wanted_mps = 0j
        self._commanded_s = self._stated_s = self._motors_s = 0.0
        self._ground_down_m = 0.0

    def command(self, data: bytes) -> None:
        text = data.decode("ascii", "replace")
        self._in_sdk_mode |= text == "command"
        if not self._in_sdk_mode:
            return
        self._commanded_s = self.now_s
        if sticks := re.fullmatch("rc" + r" (-?(?:100|\d\d?))" * 4, text):
            self.sticks = [int(value) / 100 for value in sticks.groups()]
        elif text in ("command", "streamon"):
            self.streaming |= text == "streamon"
            self._replies.append(b"ok")
        elif text == "takeoff" and self.phase == "grounded" and self.battery_percent > 10:
            self.phase = "rising"
        elif text == "land" and self.phase != "grounded":
            self.phase = "landing"
        elif text == "stop" and self.phase in ("flying", "landing"):
            self.phase, self.sticks = "flying", [0.0] * 4
            self._replies.append(b"ok")
        else:
            self._replies.append(b"error")

    def step(self, now_s: float, wind_mps: complex, ground_down_m: float) -> None:
        self._ground_down_m = ground_down_m
        while self.now_s + STEP_S <= now_s + 1e-9:
            self.now_s += STEP_S
            if self.phase != "grounded":
                self._motors_s += STEP_S
                self.vehicle.step(self._setpoint(), wind_mps, ground_down_m)
        height_m = ground_down_m - self.vehicle.down_m
        if self.phase == "flying" and now_s - self._commanded_s > SILENCE_S:
            self.phase = "landing"
        elif self.phase == "rising" and height_m > TAKE_OFF_M:
            self.phase, self.sticks = "flying", [0.0] * 4
            self._replies.append(b"ok")
        elif self.phase == "landing" and height_m <= 0:
            self.phase = "grounded"
            self._replies.append(b"ok")

    def reply(self) -> bytes:
        return self._replies.popleft() if self._replies else b""

    def state(self) -> bytes:
        """Empty until the next line is due."""
        if not self._in_sdk_mode or self.now_s - self._stated_s < STATE_EVERY_S - 1e-6:
            return b""
        self._stated_s, vehicle = self.now_s, self.vehicle
        roll, pitch, yaw = map(math.degrees, vehicle.euler_rad)
        yaw = (yaw - math.degrees(self._north_rad) + 180) % 360 - 180
        level = vehicle.velocity_mps * cmath.rect(10 * self.sees_ground, -self._north_rad)
        range_cm = 100 * (self._ground_down_m - vehicle.down_m)
        values = (
            *map(round, (pitch, roll, yaw, level.real, level.imag, 10 * vehicle.sink_mps)),
            10 if range_cm < 30 else range_cm if range_cm <= 1000 else 6553,
            10 * round(-10 * vehicle.down_m),
            *(self.battery_percent, 120 - vehicle.down_m, self._motors_s),
        )
        return (STATE % values).encode()

    def _setpoint(self) -> Setpoint:
        automatic = {"rising": (0, 0, 0.5, 0), "landing": (0, 0, -0.7, 0)}
        right, forward, up, turn = automatic.get(self.phase, self.sticks)
        self._delayed.append(complex(forward, right) * cmath.rect(1, self.vehicle.yaw_rad))
        wanted = self._delayed.popleft() * self._full_mps
        self._wanted_mps += (wanted - self._wanted_mps) * STEP_S / LEVEL_LAG_S
        velocity = ned(self._wanted_mps, -up * FULL_CLIMB_MPS)
        return Setpoint(velocity, yaw_rate_radps=turn * FULL_TURN_RADPS)
