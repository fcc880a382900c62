import json
import math
import os
import threading
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import zmq
from onnx import helper, numpy_helper

from skytrack.inference.detector import AERIAL_FLOAT, load_detector
from skytrack.inference.known_picture import PICTURE
from skytrack.inference.offboard.server import answer_newest, listening
from skytrack.inference.offboard.wire import server_keys
from skytrack.messages.vision import DetectRequest, Frame, Window
from skytrack.settings import load_settings
from skytrack.vision.crops import frame_box

DOUBLES = Path(__file__).parent / "doubles"


@pytest.fixture
def detector():
    """Loads a detector with some `detector.*` settings."""

    def load(models=None, **given):
        return load_detector(
            load_settings(None, [f"detector.{k}={v}" for k, v in given.items()], models)
        )

    return load


@pytest.fixture(scope="session")
def known():
    return cv2.imread(str(PICTURE))


@pytest.fixture
def look(known):
    """What a detector finds in a picture."""

    def find(detector, image=known, region=None, zoom=1.0, aerial=True):
        window = Window(region or frame_box(image), zoom, aerial)
        return detector.detect(DetectRequest(Frame(0, 0.0, image), (window,))).found

    return find


@pytest.fixture(scope="session")
def fixed_point(known):
    """The stock detector with a DPU's power-of-two scales."""
    torch = pytest.importorskip("torch", reason="quantising needs the extra `train`")
    from skytrack.training.graph import from_onnx
    from skytrack.training.quantising import quantised

    return quantised(from_onnx(AERIAL_FLOAT), [torch.tensor(np.stack((known, ~known)))], dpu=True)


@pytest.fixture
def xmodel(fixed_point, tmp_path, monkeypatch):
    """Compiles the stock detector for the stand-in DPU, which workers will then import."""
    monkeypatch.setenv("PYTHONPATH", f"{DOUBLES}{os.pathsep}{os.environ['PYTHONPATH']}")

    def write(side=320, devices=("USER", "DPU", "CPU"), fingerprint=0x101000016010407):
        constants = {c.name: numpy_helper.to_array(c) for c in fixed_point.graph.initializer}
        first, *nodes, last = fixed_point.graph.node

        def end(node, name, dims):
            return {
                "name": name,
                "dims": dims,
                "fix_point": -round(math.log2(constants[node.input[1]])),
            }

        def numbers(node):
            return {
                a.name: helper.get_attribute_value(a)
                for a in node.attribute
                if a.type != onnx.AttributeProto.STRING
            }

        plan = {
            "devices": devices,
            "fingerprint": fingerprint,
            "input": end(first, first.name, [1, side, side, 3]),
            "output": end(last, last.input[0], [1, side // 8, side // 8, 9]),
            "steps": [(n.op_type, list(filter(None, n.input)), n.name, numbers(n)) for n in nodes],
        }
        path = tmp_path / "model.xmodel"
        with path.open("wb") as file:
            np.savez(file, plan=json.dumps(plan), **constants)
        note = "layout: centres\nnames: [drone, airplane, helicopter, bird]\n"
        (tmp_path / "model.xmodel.yaml").write_text(note)
        return path

    return write


@pytest.fixture
def workers():
    """Lists the process ids of the workers that this process has started."""

    def find():
        children = (
            pid
            for file in Path("/proc/self/task").glob("*/children")
            for pid in file.read_text().split()
        )
        return [
            int(pid)
            for pid in children
            if b"worker.py" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]

    return find


@pytest.fixture
def serving(tmp_path):
    """Serves a detector on loopback, and gives the settings that reach it."""

    @contextmanager
    def serve(detector, address="tcp://127.0.0.1:*", loss=0.0):
        def run():
            random = np.random.default_rng(0)
            while not stop.is_set():
                if not socket.poll(20):
                    continue
                if random.random() < loss:
                    socket.recv_multipart()
                else:
                    answer_newest(socket, detector)

        with listening(address, server_keys(tmp_path / "keys")) as socket:
            bound = socket.getsockopt_string(zmq.LAST_ENDPOINT)
            stop, thread = threading.Event(), threading.Thread(target=run)
            thread.start()
            try:
                yield {"server": bound, "key": tmp_path / "keys" / "aircraft.key"}
            finally:
                stop.set()
                thread.join()

    return serve
