"""All that faces the operator, wired together: console, QGroundControl, transmitter, recorder."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

from skytrack.io.camera import CameraStatus
from skytrack.io.live_video import LiveVideo
from skytrack.io.mavlink.wire import Message, mav
from skytrack.io.qgc.camera import TrackingCamera
from skytrack.io.qgc.video import sending_rtp
from skytrack.io.recorder import Footage, Recorder
from skytrack.io.transmitter import Transmitter
from skytrack.io.vehicles.vehicle import Vehicle
from skytrack.messages.flight import Decision, Inputs, Notice
from skytrack.settings import Settings
from skytrack.web.arbiter import CommandArbiter, Submit
from skytrack.web.console import console
from skytrack.web.state import ConsoleState

log = logging.getLogger(__name__)


class OperatorLinks:
    """Give the camera `footage.offer`, each Scene to `video.show`, and each Decision to `step`.

    None of the three waits. `submit` and `camera_status` are called from any thread.
    """

    def __init__(
        self,
        settings: Settings,
        vehicle: Vehicle,
        submit: Submit,
        camera_status: Callable[[], CameraStatus],
    ) -> None:
        self.video, self.footage = LiveVideo(settings.web), Footage(settings.recorder)
        self._settings, self._camera_status = settings, camera_status
        self._link = vehicle.mavlink
        self._recorder, self._console_state = Recorder(None, settings), ConsoleState(settings)
        self._arbiter = CommandArbiter(
            settings.web, self._console_state, submit, self.footage.film, vehicle.pilot
        )
        self._transmitter = Transmitter(settings.rc, submit, self.footage.film, self._tell)
        self._qgc = TrackingCamera(settings, submit, self._tell) if settings.qgc.system else None
        self._problems: set[str] = set()
        if self._link:
            self._link.listeners.append(self._hear)

    def __enter__(self) -> Self:
        web, qgc = self._settings.web, self._settings.qgc
        with ExitStack() as stack:
            stack.enter_context(self.video)
            self.address = stack.enter_context(console(web, self._arbiter, self.video, self._state))
            stack.enter_context(self._recorder)
            stack.enter_context(self.footage)
            if qgc.video_host:
                stack.enter_context(sending_rtp(self.video, str(qgc.video_host), qgc.video_port))
            self._stack = stack.pop_all()
        log.info("the console is on port %d; `skytrack link` prints its link", self.address.port)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def step(self, now_s: float, inputs: Inputs, decision: Decision) -> None:
        self._recorder.step(now_s, inputs, decision)
        self._console_state.step(now_s, inputs, decision)
        self._transmitter.step(now_s, inputs, decision)
        if self._qgc and self._link:
            self._link.wire.write(self._qgc.step(now_s, inputs, decision))
        problems = {self._recorder.problem, self.footage.problem} - {""}
        for problem in problems - self._problems:
            self._tell(Notice(problem, urgent=True))
        self._problems = problems

    def _tell(self, notice: Notice) -> None:
        self._console_state.tell(time.monotonic(), notice)
        if self._link:
            self._link.tell(notice)

    def _hear(self, now_s: float, message: Message) -> None:
        if self._qgc:
            self._qgc.hear(now_s, message)
        sender = message.get_srcSystem(), message.get_srcComponent()
        ours = sender == (self._settings.link.system_id, mav.MAV_COMP_ID_AUTOPILOT1)
        if ours and message.get_type() == "STATUSTEXT":
            urgent = message.severity <= mav.MAV_SEVERITY_WARNING
            self._console_state.tell(now_s, Notice(f"autopilot: {message.text.strip()}", urgent))
        elif ours and message.get_type() == "SYSTEM_TIME" and message.time_unix_usec > 1e15:
            self._recorder.clock(now_s, message.time_unix_usec / 1e6)

    def _state(self, now_s: float) -> dict[str, Any]:
        footage, recorder = self.footage, self._recorder
        return self._console_state.state(now_s) | {
            "camera": self._camera_status(),
            "encoded_frames": self.video.encoded_frames,
            "footage": {"filming": footage.filming, "dropped_frames": footage.dropped_frames},
            "log": {"problem": recorder.problem, "dropped_steps": recorder.dropped_steps},
        }
