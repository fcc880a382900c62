"""The one way to get a detector."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skytrack.inference.model_file import WEIGHTS
from skytrack.inference.network import SUFFIXES, DetectorNetwork, open_network
from skytrack.messages.vision import Detections, Detector, DetectRequest
from skytrack.settings import Settings
from skytrack.settings.detector import DetectorSettings
from skytrack.subjects import KINDS, Label
from skytrack.vision.detection.decoding.boxes import without_doubles

GROUND_FILE = "yolox_nano.onnx"
AERIAL_FLOAT, AERIAL_INT8 = WEIGHTS / "aerial.onnx", WEIGHTS / "aerial_int8.onnx"


class DetectorRoute(NamedTuple):
    """A network, what runs it, and the classes that are taken from it."""

    network: DetectorNetwork
    runtime: str
    labels: frozenset[Label]


class OnBoard:
    def __init__(self, routes: Sequence[DetectorRoute]) -> None:
        self.routes = routes
        self.labels = frozenset(label for route in routes for label in route.labels)

    def detect(self, request: DetectRequest) -> Detections:
        found = []
        for network, _, labels in self.routes:
            for aerial in {KINDS[label].aerial for label in labels}:
                windows = [window for window in request.windows if window.aerial == aerial]
                seen = network.find(request.frame.image, windows)
                found += [d for d in seen if d.label in labels and KINDS[d.label].aerial == aerial]
        return Detections(request.frame.index, request.windows, without_doubles(found))


def only(path: Path, settings: DetectorSettings) -> OnBoard:
    """One model with no stock one beside it, to be measured."""
    network = open_network(path, settings)
    return OnBoard([DetectorRoute(network, settings.runtime, network.labels)])


def load_detector(settings: Settings) -> Detector:
    """Its `detect` answers, or raises `DetectorError`, within about two seconds."""
    own = settings.detector
    if own.server and own.key:
        from skytrack.inference.offboard.client import OffBoard  # spares the rest ZeroMQ's import

        return OffBoard(own.server, own.key)
    routes: list[DetectorRoute] = []
    covered: set[Label] = set()

    def add(network: DetectorNetwork, runtime: str) -> None:
        routes.append(DetectorRoute(network, runtime, network.labels - covered))
        # People must be seen to be kept clear of, and the workshop's small networks miss many.
        covered.update(network.labels - ({"person"} if network.layout_name == "centres" else set()))

    for path in own.model:
        add(open_network(path, own), own.runtime)
    stock = own.model_copy(update={"runtime": "cpu"}) if own.runtime in SUFFIXES else own
    if not any(KINDS[label].aerial for label in covered):
        add(
            open_network(AERIAL_INT8 if stock.runtime == "cpu" else AERIAL_FLOAT, stock),
            stock.runtime,
        )
    if "person" not in covered and (settings.models / GROUND_FILE).exists():
        add(open_network(settings.models / GROUND_FILE, stock), stock.runtime)
    return OnBoard(routes)
