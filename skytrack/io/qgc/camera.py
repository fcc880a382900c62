"""MAVLink's camera protocol, as far as tracking needs it. Messages in, bytes out; no I/O."""

import math
from collections import deque
from collections.abc import Callable

from skytrack.geometry import Box
from skytrack.io.live_video import RATE_HZ, video_size
from skytrack.io.mavlink.wire import Message, Wire, mav
from skytrack.messages.flight import Decision, Inputs, Notice, Order
from skytrack.messages.vision import Scene, Selection
from skytrack.settings import Settings

STATUS = mav.MAVLINK_MSG_ID_CAMERA_TRACKING_IMAGE_STATUS
# Commands from before MAV_CMD_REQUEST_MESSAGE, which ground stations still fall back on.
OLD_REQUESTS = {
    mav.MAV_CMD_REQUEST_CAMERA_INFORMATION: mav.MAVLINK_MSG_ID_CAMERA_INFORMATION,
    mav.MAV_CMD_REQUEST_CAMERA_SETTINGS: mav.MAVLINK_MSG_ID_CAMERA_SETTINGS,
    mav.MAV_CMD_REQUEST_VIDEO_STREAM_INFORMATION: mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION,
    mav.MAV_CMD_REQUEST_VIDEO_STREAM_STATUS: mav.MAVLINK_MSG_ID_VIDEO_STREAM_STATUS,
}
# MAVLink does not say which frame was clicked, so a usual delay to the screen is assumed.
SCREEN_DELAY_S = 0.2
FRESH_S = 1.0
SECOND_THOUGHT_S = 1.0
REPEAT_S = 5.0


class TrackingCamera:
    """A first click selects. A second, on the subject's box, lets the aircraft follow it."""

    def __init__(
        self,
        settings: Settings,
        submit: Callable[[Selection | Order], None],
        tell: Callable[[Notice], None],
    ) -> None:
        self._settings, self._submit, self._tell = settings, submit, tell
        self._wire = Wire(settings.link.system_id, mav.MAV_COMP_ID_CAMERA)
        self._scenes: deque[tuple[float, Scene]] = deque(maxlen=30)
        self._awaits_go = False
        self._click: tuple[float, ...] = ()
        self._clicked_s = self._selected_s = -math.inf
        self._heartbeat_s = self._status_s = -math.inf
        self._status_every_s = math.inf

    def step(self, now_s: float, inputs: Inputs, decision: Decision) -> bytes:
        """The bytes to send."""
        if scene := inputs.scene:
            if self._scenes and scene.subject_id != self._scenes[-1][1].subject_id:
                self._selected_s = now_s
            self._scenes.append((now_s, scene))
        self._awaits_go = decision.awaits_go
        if now_s - self._heartbeat_s >= 1.0:
            self._heartbeat_s = now_s
            self._wire.out.heartbeat_send(
                mav.MAV_TYPE_CAMERA, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE
            )
        if self._status_every_s < now_s - self._status_s:
            self._status_s = now_s
            self._wire.out.send(self._status(now_s))
        return self._wire.take()

    def hear(self, now_s: float, message: Message) -> None:
        if message.get_type() != "COMMAND_LONG":
            return
        target = message.target_system, message.target_component
        if target != (self._settings.link.system_id, mav.MAV_COMP_ID_CAMERA):
            return
        values = message.param1, message.param2, message.param3, message.param4
        reply = None
        if message.get_srcSystem() != self._settings.qgc.system:
            result = mav.MAV_RESULT_DENIED
        elif message.command == mav.MAV_CMD_REQUEST_MESSAGE or message.command in OLD_REQUESTS:
            reply = self._requested(now_s, OLD_REQUESTS.get(message.command, values[0]))
            result = mav.MAV_RESULT_ACCEPTED if reply else mav.MAV_RESULT_DENIED
        else:
            result = self._obey(now_s, message.command, values)
        sender = message.get_srcSystem(), message.get_srcComponent()
        self._wire.out.command_ack_send(message.command, result, 0, 0, *sender)
        if reply:
            self._wire.out.send(reply)

    def _obey(self, now_s: float, command: int, values: tuple[float, ...]) -> int:
        first, second = values[:2]
        match command:
            case mav.MAV_CMD_CAMERA_TRACK_POINT:
                return self._track(now_s, (first, second, first, second), is_point=True)
            case mav.MAV_CMD_CAMERA_TRACK_RECTANGLE:
                return self._track(now_s, values, is_point=False)
            case mav.MAV_CMD_CAMERA_STOP_TRACKING:
                self._clicked_s = -math.inf
                self._submit(Order("stop"))
                self._submit(Selection())
            case mav.MAV_CMD_SET_MESSAGE_INTERVAL if first == STATUS:
                # −1 turns it off, and 0 asks for the default.
                wanted_s = second / 1e6 if second else 0.2
                self._status_every_s = max(wanted_s, 0.05) if wanted_s > 0 else math.inf
            case _:
                return int(mav.MAV_RESULT_UNSUPPORTED)
        return int(mav.MAV_RESULT_ACCEPTED)

    def _track(self, now_s: float, corners: tuple[float, ...], is_point: bool) -> int:
        # A command is sent again when its acknowledgement is lost. That is no second click.
        if corners == self._click and now_s - self._clicked_s < REPEAT_S:
            return int(mav.MAV_RESULT_ACCEPTED)
        if not self._newest(now_s):
            return self._refuse("no video")
        if not all(0 <= value <= 1 for value in corners):
            return self._refuse("it is off the frame")
        _, scene = min(self._scenes, key=lambda shown: abs(now_s - SCREEN_DELAY_S - shown[0]))
        left, right = sorted(x * scene.size[0] for x in corners[0::2])
        top, bottom = sorted(y * scene.size[1] for y in corners[1::2])
        box = Box(left, top, right - left, bottom - top)
        if not (is_point or box.area):
            return self._refuse("the box is empty")
        self._clicked_s, self._click = now_s, corners
        if is_point and scene.lock and scene.lock.box.intersection(Box(left, top, 1, 1)).area:
            if self._awaits_go and now_s - self._selected_s >= SECOND_THOUGHT_S:
                self._submit(Order("go"))
        else:
            self._selected_s = now_s
            point = (left, top) if is_point else None
            self._submit(Selection(scene.frame_index, None if is_point else box, point))
            self._tell(Notice("click the subject's box to follow it"))
        return int(mav.MAV_RESULT_ACCEPTED)

    def _refuse(self, reason: str) -> int:
        self._tell(Notice(f"selection refused: {reason}"))
        return int(mav.MAV_RESULT_DENIED)

    def _newest(self, now_s: float) -> Scene | None:
        fresh = self._scenes and now_s - self._scenes[-1][0] < FRESH_S
        return self._scenes[-1][1] if fresh else None

    def _status(self, now_s: float) -> Message:
        encode, scene = self._wire.out.camera_tracking_image_status_encode, self._newest(now_s)
        if not (scene and scene.lock):
            idle = mav.CAMERA_TRACKING_STATUS_FLAGS_IDLE, mav.CAMERA_TRACKING_MODE_NONE, 0
            return encode(*idle, *[math.nan] * 7)
        (x, y, w, h), (width, height) = scene.lock.box, scene.size
        corners = x / width, y / height, (x + w) / width, (y + h) / height
        return encode(
            mav.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE,
            mav.CAMERA_TRACKING_MODE_RECTANGLE,
            mav.CAMERA_TRACKING_TARGET_DATA_IN_STATUS,
            *[math.nan] * 3,
            *(min(max(value, 0.0), 1.0) for value in corners),
        )

    def _requested(self, now_s: float, message_id: float) -> Message | None:
        settings, out = self._settings, self._wire.out
        size = self._scenes[-1][1].size if self._scenes else (1280, 720)
        time_ms, streams = round(now_s * 1000) % 2**32, settings.qgc.video_host is not None
        stream = (
            *(mav.VIDEO_STREAM_STATUS_FLAGS_RUNNING, RATE_HZ),
            *video_size(size, settings.web.video_width),
            *(settings.web.video_kbps * 1000, 0, round(settings.camera.hfov_deg)),
        )
        match message_id:
            case mav.MAVLINK_MSG_ID_CAMERA_INFORMATION:
                flags = mav.CAMERA_CAP_FLAGS_HAS_TRACKING_POINT
                flags |= mav.CAMERA_CAP_FLAGS_HAS_TRACKING_RECTANGLE
                flags |= mav.CAMERA_CAP_FLAGS_HAS_VIDEO_STREAM * streams
                name = b"skytrack".ljust(32, b"\0")
                optics = [math.nan] * 3
                return out.camera_information_encode(
                    time_ms, name, name, 0, *optics, *size, 0, flags, 0, b""
                )
            case mav.MAVLINK_MSG_ID_CAMERA_SETTINGS:
                return out.camera_settings_encode(time_ms, mav.CAMERA_MODE_VIDEO, *[math.nan] * 2)
            case mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION if streams:
                # For RTP the address is only the port to listen on.
                named = b"skytrack", str(settings.qgc.video_port).encode()
                return out.video_stream_information_encode(
                    1,
                    1,
                    mav.VIDEO_STREAM_TYPE_RTPUDP,
                    *stream,
                    *named,
                    mav.VIDEO_STREAM_ENCODING_H264,
                )
            case mav.MAVLINK_MSG_ID_VIDEO_STREAM_STATUS if streams:
                return out.video_stream_status_encode(1, *stream)
            case mav.MAVLINK_MSG_ID_CAMERA_TRACKING_IMAGE_STATUS:
                return self._status(now_s)
        return None
