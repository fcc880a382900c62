"""The aircraft's end: a detector that sends its windows away."""

import time
import weakref
from pathlib import Path

import cv2
import zmq
from pydantic import ValidationError

from skytrack.errors import UserError
from skytrack.geometry import clamp
from skytrack.inference.engines import RUN_TIMEOUT_S, DetectorError
from skytrack.inference.offboard.wire import RemoteReply, RemoteRequest, RemoteWindow, read_keys
from skytrack.inference.pictures import pieces
from skytrack.messages.vision import Detection, Detections, DetectRequest, Window
from skytrack.vision.detection.decoding.boxes import without_doubles

FIRST_ANSWER_S = 5.0
SILENCE_S = 3.0  # after this long without an answer, the link counts as lost
JPEG_QUALITY = 92
_LEAST_WAIT_S = 0.1


class OffBoard:
    """An answer that does not come in time is one that looked at no window."""

    def __init__(self, address: str, key_file: Path) -> None:
        keys, self._address = read_keys(key_file), address
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket = socket
        weakref.finalize(self, socket.close)
        keys.secure(socket)
        socket.curve_serverkey = bytes.fromhex(keys.peer)
        # Pictures must not pile up while the link is down, and a dead connection must be noticed.
        socket.immediate, socket.sndhwm = 1, 2
        socket.heartbeat_ivl, socket.heartbeat_timeout = 1000, round(1000 * SILENCE_S)
        try:
            socket.connect(address)
        except zmq.ZMQError as error:
            raise UserError(f"detector.server: {address}: {error.strerror}") from error
        self._number, self._wait_s = 0, RUN_TIMEOUT_S / 2
        self._unanswered_s = 0.0
        # Asked in the usual short waits, so that a greeting that is lost is simply sent again.
        answers = (self._ask([], [], 1.0) for _ in range(round(FIRST_ANSWER_S)))
        if not (greeting := next(filter(None, answers), None)):
            raise UserError(
                f"no answer from {address}: is `skytrack serve` running there,"
                f" and is {key_file} its aircraft.key?"
            )
        self.labels = greeting.labels

    def detect(self, request: DetectRequest) -> Detections:
        image, index = request.frame.image, request.frame.index
        cut = [
            (window, piece)
            for window in request.windows
            for piece in pieces(image, Window(window.region, min(window.zoom, 1), window.aerial))
        ]
        views = [
            RemoteWindow(aerial=window.aerial, zoom=clamp(window.zoom, 1, 16)) for window, _ in cut
        ]
        quality = cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY
        pictures = [cv2.imencode(".jpg", piece.of(image), quality)[1].tobytes() for _, piece in cut]
        asked_s = time.monotonic()
        answer = self._ask(views, pictures, self._wait_s)
        took_s = time.monotonic() - asked_s
        if not answer:
            self._wait_s = min(2 * self._wait_s, RUN_TIMEOUT_S)
            self._unanswered_s += took_s
            if self._unanswered_s > SILENCE_S:
                raise DetectorError(f"the detection server at {self._address} does not answer")
            return Detections(index, (), ())
        self._unanswered_s = 0.0
        self._wait_s = clamp(0.7 * self._wait_s + 0.3 * 2.5 * took_s, _LEAST_WAIT_S, RUN_TIMEOUT_S)
        if answer.problem or len(answer.found) != len(cut):
            raise DetectorError(f"the detection server at {self._address}: {answer.problem}")
        found = [
            Detection(piece.in_frame(box), label, score)
            for (_, piece), seen in zip(cut, answer.found, strict=True)
            for box, label, score in seen
        ]
        return Detections(index, request.windows, without_doubles(found))

    def _ask(
        self, views: list[RemoteWindow], pictures: list[bytes], within_s: float
    ) -> RemoteReply | None:
        until_s = time.monotonic() + within_s
        self._number += 1
        if not self._socket.poll(round(1000 * within_s), zmq.POLLOUT):
            return None
        question = RemoteRequest(number=self._number, views=views).model_dump_json().encode()
        try:
            self._socket.send_multipart([question, *pictures], zmq.NOBLOCK)
            while self._socket.poll(max(round(1000 * (until_s - time.monotonic())), 0)):
                answer = RemoteReply.model_validate_json(self._socket.recv())
                if answer.number == self._number:  # the others came too late for their questions
                    return answer
        except zmq.Again:
            pass  # the connection broke between the poll and the send
        except ValidationError as error:
            raise DetectorError(f"{self._address} runs another version of skytrack") from error
        return None
