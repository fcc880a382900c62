"""SIYI's gimbal cameras, over their UDP protocol.

Angles are in tenths of a degree. Pitch and roll are from the horizon, and yaw is from the
aircraft's nose, positive to the left.
"""

import math
import struct
from binascii import crc_hqx

from skytrack.geometry import Quaternion, clamp, from_euler, to_euler, wrap_rad
from skytrack.io.gimbals.mount import Gimbal
from skytrack.messages.flight import GimbalAim

HEADER = struct.Struct("<2sBHHB")  # start, control, length, sequence, command
START = b"\x55\x66"
ATTITUDE, SET_ANGLES, ZOOM = 0x0D, 0x0E, 0x18
TENTHS_PER_RAD = 1800 / math.pi


def packet(command: int, payload: bytes = b"") -> bytes:
    body = HEADER.pack(START, 1, len(payload), 0, command) + payload
    return body + crc_hqx(body, 0).to_bytes(2, "little")


def unpack(data: bytes) -> list[tuple[int, bytes]]:
    """The commands and payloads in one datagram, up to the first that is damaged."""
    found = []
    while len(data) >= HEADER.size + 2:
        start, _, length, _, command = HEADER.unpack_from(data)
        end = HEADER.size + length
        if start != START or data[end : end + 2] != crc_hqx(data[:end], 0).to_bytes(2, "little"):
            break
        found.append((command, data[HEADER.size : end]))
        data = data[end + 2 :]
    return found


class SiyiGimbal(Gimbal):
    def receive(self, now_s: float, data: bytes) -> None:
        for command, payload in unpack(data):
            if command == ATTITUDE and len(payload) == 12:
                left, up, roll = (n / TENTHS_PER_RAD for n in struct.unpack_from("<3h", payload))
                self._report(now_s, from_euler(roll, up, -left), "heading")
            elif command == ZOOM and len(payload) == 2 and payload[0]:
                self._zoom = payload[0] + payload[1] / 10

    def send(self, now_s: float, aim: GimbalAim | None, attitude: Quaternion | None) -> bytes:
        """One packet a step, since each must be a datagram of its own."""
        if self._link.pacer.due("zoom", now_s, 0.25):
            return packet(ZOOM)
        if aim and attitude and self._link.pacer.due("aim", now_s, 0.05):
            left = wrap_rad(to_euler(attitude)[2] - aim.yaw_rad) * TENTHS_PER_RAD
            up = aim.pitch_rad * TENTHS_PER_RAD
            angles = round(clamp(left, -1350, 1350)), round(clamp(up, -900, 250))
            return packet(SET_ANGLES, struct.pack("<2h", *angles))
        return packet(ATTITUDE)
