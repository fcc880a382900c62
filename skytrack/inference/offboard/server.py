"""The ground computer's end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np
import zmq
from pydantic import ValidationError
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils import z85

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.inference.offboard.wire import Keys, RemoteReply, RemoteRequest, RemoteWindow
from skytrack.messages.vision import Detector, DetectRequest, Frame, Window
from skytrack.subjects import Label
from skytrack.vision.crops import frame_box

MAX_PIXELS = 36_000_000  # after zooming; a little over one 8K frame
_DOMAIN = "skytrack"


class _OnlyOurs:
    def __init__(self, keys: Keys) -> None:
        self._peer = bytes.fromhex(keys.peer)

    def callback(self, _domain: str, key: bytes) -> bool:
        return bool(z85.decode(key) == self._peer)


@contextmanager
def listening(address: str, keys: Keys) -> Iterator[zmq.Socket[bytes]]:
    """A socket that only the holder of the aircraft's key can reach."""
    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        guard = ThreadAuthenticator(context)
        guard.start()
        try:
            guard.configure_curve_callback(_DOMAIN, _OnlyOurs(keys))
            keys.secure(socket)
            socket.curve_server, socket.zap_domain = True, _DOMAIN.encode()
            try:
                socket.bind(address)
            except zmq.ZMQError as error:
                raise UserError(f"cannot listen on {address}: {error.strerror}") from error
            yield socket
        finally:
            guard.stop()


def answer_newest(socket: zmq.Socket[bytes], detector: Detector) -> None:
    """Waits for questions, and answers each sender's last. It has given up on its earlier ones."""
    socket.poll()
    newest = {}
    while socket.poll(0):
        sender, *message = socket.recv_multipart()
        newest[sender] = message
    for sender, message in newest.items():
        socket.send_multipart([sender, _answer(detector, message).model_dump_json().encode()])


def _answer(detector: Detector, message: Sequence[bytes]) -> RemoteReply:
    answer = RemoteReply(number=0, labels=detector.labels)
    try:
        question = RemoteRequest.model_validate_json(message[0])
        answer.number = question.number
        answer.found = [
            _look(detector, view, picture)
            for view, picture in zip(question.views, message[1:], strict=False)
        ]
    except ValidationError:
        answer.problem = "it cannot read the question"
    except UserError as error:
        answer.problem = str(error)
    return answer


def _look(detector: Detector, view: RemoteWindow, picture: bytes) -> list[tuple[Box, Label, float]]:
    image = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR) if picture else None
    if image is None or image.shape[0] * image.shape[1] * view.zoom**2 > MAX_PIXELS:
        raise UserError("a picture is damaged or too large")
    frame = Frame(0, 0.0, np.asarray(image, np.uint8))
    request = DetectRequest(frame, (Window(frame_box(frame.image), view.zoom, view.aerial),))
    return [(one.box, one.label, one.score) for one in detector.detect(request).found]
