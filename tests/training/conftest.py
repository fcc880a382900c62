import cv2
import numpy as np
import pytest

from skytrack.geometry import Lens, Pose, from_euler
from skytrack.messages.vision import Frame, Lock, Scene
from skytrack.training.recording import dataset_writer
from skytrack_sim.render import Body, Renderer, true_box


def record(folder, label, size_m, range_m):
    """A data set of one rendered subject, as `skytrack track` exports it."""
    cv2.setNumThreads(1)
    renderer, lens = Renderer(3), Lens.from_hfov(256, 192, 30)
    with dataset_writer(folder, label) as keep:
        for index in range(40):
            pose = Pose((index, 0, -3), from_euler(0, -0.05, 0), lens)
            at = index + range_m, 0.1 * range_m * np.sin(index), -3.8 if label == "drone" else -1
            body = Body(label, at, from_euler(0, 0, index), size_m, 2)
            scene = Scene(
                index, index / 5, (256, 192), lock=Lock(true_box(pose, body), "tracker", 1)
            )
            keep(Frame(index, index / 5, renderer.render(pose, [body])), scene)
    return folder


@pytest.fixture(scope="session")
def drones(tmp_path_factory):
    return record(tmp_path_factory.mktemp("data") / "my drone é", "drone", 0.5, 7)


@pytest.fixture(scope="session")
def boats(tmp_path_factory):
    return record(tmp_path_factory.mktemp("data") / "boats", "boat", 2, 45)


@pytest.fixture
def torch(monkeypatch):
    torch = pytest.importorskip("torch", reason="needs the extra `train`")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    torch.set_num_threads(1)
    return torch
