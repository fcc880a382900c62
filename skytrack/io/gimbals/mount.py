"""A camera fixed to the aircraft, and what every gimbal has in common with one."""

import math
from dataclasses import replace
from typing import Literal

from skytrack.geometry import Lens, Quaternion, between, compose, from_euler, to_euler
from skytrack.history import History
from skytrack.io.mavlink.wire import Message, mav
from skytrack.io.vehicles.mavlink.link import Link
from skytrack.messages.flight import GimbalAim
from skytrack.settings import Settings

# What a gimbal's reported rotation is relative to.
Reference = Literal["body", "heading", "north"]

REACH_S = 0.15  # a picture farther than this from a reported rotation has no pose


class Mount:
    def __init__(self, settings: Settings, link: Link) -> None:
        self._link, self._system_id = link, settings.link.system_id
        self._fixed = settings.camera.mount
        self._zoom = 1.0
        self._hfov_deg: float | None = None
        link.listeners.append(self._hear)

    def _hear(self, now_s: float, message: Message) -> None:
        if message.get_type() == "CAMERA_FOV_STATUS" and message.get_srcSystem() == self._system_id:
            is_camera = message.get_srcComponent() == mav.MAV_COMP_ID_CAMERA
            if is_camera and 1 < message.hfov < 170:
                self._hfov_deg = message.hfov

    def zoomed(self, lens: Lens) -> Lens:
        """`lens`, with the field of view or the zoom that the camera has reported."""
        zoom = self._zoom
        if self._hfov_deg:
            zoom = Lens.from_hfov(lens.width, lens.height, self._hfov_deg).fx / lens.fx
        if math.isclose(zoom, 1.0, rel_tol=0.02):
            return lens
        return replace(lens, fx=lens.fx * zoom, fy=lens.fy * zoom)

    def rotation_at(self, time_s: float, attitude: Quaternion) -> Quaternion | None:
        """The camera's rotation in the world, given the aircraft's at that time."""
        return compose(attitude, self._fixed)

    def receive(self, now_s: float, data: bytes) -> None:
        """Takes bytes from the gimbal's own port."""

    def send(self, now_s: float, aim: GimbalAim | None, attitude: Quaternion | None) -> bytes:
        """The bytes for the gimbal's own port. Without an aim the gimbal is left alone."""
        return b""


class Gimbal(Mount):
    def __init__(self, settings: Settings, link: Link) -> None:
        super().__init__(settings, link)
        self._rotations = History(between, REACH_S)
        self._reference: Reference = "body"

    def _report(self, time_s: float, rotation: Quaternion, reference: Reference) -> None:
        if reference != self._reference:
            self._rotations, self._reference = History(between, REACH_S), reference
        if abs(math.hypot(*rotation) - 1) < 0.01:
            self._rotations.add(time_s, rotation)

    def rotation_at(self, time_s: float, attitude: Quaternion) -> Quaternion | None:
        rotation = self._rotations.at(time_s)
        if rotation is None or self._reference == "north":
            return rotation
        level = from_euler(0.0, 0.0, to_euler(attitude)[2])
        return compose(level if self._reference == "heading" else attitude, rotation)
