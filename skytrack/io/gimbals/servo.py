"""A pan and a tilt servo behind a microcontroller. docs/gimbals.md gives the protocol."""

import math
import re
from functools import reduce
from operator import xor

from skytrack.geometry import Quaternion, compose, from_euler, inverse, to_euler
from skytrack.io.gimbals.mount import Gimbal
from skytrack.messages.flight import GimbalAim

LINE = re.compile(rb"\$(([AP]),(-?\d{1,5}),(-?\d{1,5}))\*([0-9A-Fa-f]{2})")
HUNDREDTHS_PER_RAD = 18_000 / math.pi


def line(letter: bytes, pan_rad: float, tilt_rad: float) -> bytes:
    angles = round(pan_rad * HUNDREDTHS_PER_RAD), round(tilt_rad * HUNDREDTHS_PER_RAD)
    body = b"%b,%d,%d" % (letter, *angles)
    return b"$%b*%02X\n" % (body, reduce(xor, body))


def angles_in(data: bytes, letter: bytes) -> list[tuple[float, float]]:
    """Pan and tilt from each sound line with that letter."""
    return [
        (int(pan) / HUNDREDTHS_PER_RAD, int(tilt) / HUNDREDTHS_PER_RAD)
        for body, kind, pan, tilt, checksum in LINE.findall(data)
        if kind == letter and reduce(xor, body) == int(checksum, 16)
    ]


class ServoGimbal(Gimbal):
    """It has no sensors of its own, so the aircraft's tilt is taken out here."""

    _unfinished = b""

    def receive(self, now_s: float, data: bytes) -> None:
        whole, _, rest = (self._unfinished + data).rpartition(b"\n")
        self._unfinished = rest[-64:]
        for pan_rad, tilt_rad in angles_in(whole, b"P")[-1:]:
            self._report(now_s, from_euler(0.0, tilt_rad, pan_rad), "body")

    def send(self, now_s: float, aim: GimbalAim | None, attitude: Quaternion | None) -> bytes:
        if not (aim and attitude):
            return b""
        wanted = compose(inverse(attitude), from_euler(0.0, aim.pitch_rad, aim.yaw_rad))
        _, tilt_rad, pan_rad = to_euler(wanted)
        return line(b"A", pan_rad, tilt_rad)
