"""A flat stage with cut-out actors, and a stand-in detector that knows where they are."""

from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from skytrack.app.plugins import PLUGINS
from skytrack.app.vision_runner import VisionRunner
from skytrack.geometry import Box
from skytrack.io.video import VideoWriter
from skytrack.messages.vision import Detection, Detections, Frame, Selection
from skytrack.settings import load_settings

WIDTH, HEIGHT = 480, 270
RED, BLUE, DARK, ORANGE = (40, 40, 200), (170, 70, 30), (35, 35, 35), (0, 130, 255)


@cache
def ground():
    random = np.random.default_rng(0)
    layers = [
        cv2.resize(random.normal(0, 9, (n, 6 * n)), (4 * WIDTH, HEIGHT), interpolation=2)
        for n in (6, 20, 60)
    ]
    return (sum(layers)[..., None] + (110, 160, 130)).clip(0, 255).astype(np.uint8)


@dataclass
class Actor:
    path: object  # from time to the centre, or to None while it is out of sight
    colours: tuple = (RED, BLUE)
    size: tuple = (20, 48)
    label: str = "person"
    seed: int = 0

    def box(self, time_s, pan_px=0):
        if centre := self.path(time_s):
            w, h = self.size
            return Box(round(centre[0] - w / 2 - pan_px), round(centre[1] - h / 2), w, h)

    def draw(self, image, box):
        stripes = np.repeat(self.colours, 8 // len(self.colours), axis=0)[:, None]
        cells = stripes * np.random.default_rng(self.seed).uniform(0.75, 1, (8, 4, 1))
        sprite = cv2.resize(cells.astype(np.uint8), self.size, interpolation=cv2.INTER_NEAREST)
        shift = np.array(((1.0, 0, box.x), (0, 1, box.y)))
        cv2.warpAffine(sprite, shift, (WIDTH, HEIGHT), image, 0, cv2.BORDER_TRANSPARENT)


class Stage:
    """Later actors stand in front of earlier ones. The first is the subject."""

    Actor = Actor
    labels = frozenset({"person", "bike", "drone", "bird"})

    def __init__(self, folder, monkeypatch):
        self._folder, self._monkeypatch = folder, monkeypatch
        self._answer = lambda time_s, visible: visible

    def picture(self, actors, time_s, pan_px=0):
        image = ground()[:, pan_px : pan_px + WIDTH].copy()
        shown = [(actor, box) for actor in actors if (box := actor.box(time_s, pan_px))]
        for actor, box in shown:
            actor.draw(image, box)
        self._visible = [
            Detection(box, actor.label, 0.85)
            for n, (actor, box) in enumerate(shown, 1)
            if all(box.intersection(front).area < 0.6 * box.area for _, front in shown[n:])
        ]
        return image

    def detect(self, request):
        found = self._answer(request.frame.exposed_at_s, self._visible)
        return Detections(request.frame.index, request.windows, tuple(found))

    def play(
        self, actors, seconds, *settings, select=None, pan=None, answer=None, dropped=(), pose=None
    ):
        """`select` maps frame numbers to selections; without it, a box is drawn on frame 0.

        With `pose`, from time to the camera's, it is in flight.
        """
        self._answer = answer or self._answer
        self._monkeypatch.setattr(PLUGINS, "detector", lambda: self)
        changes = [f"subject.class={actors[0].label}", *settings]
        vision = VisionRunner(load_settings(None, changes, self._folder), on_aircraft=bool(pose))
        select = {0: Selection(box=actors[0].box(0))} if select is None else select
        steps = []
        for index in sorted(set(range(round(15 * seconds))) - set(dropped)):
            time_s = index / 15
            pan_px = round(pan(time_s)) if pan else 0
            frame = Frame(index, time_s, self.picture(actors, time_s, pan_px))
            scene = vision.step(frame, pose and pose(time_s), select.get(index))
            true = actors[0].box(time_s, pan_px)
            held = bool(scene.lock and true and scene.lock.box.iou(true) > 0.5)
            steps.append(SimpleNamespace(time_s=time_s, scene=scene, lock=scene.lock, held=held))
        return steps

    def film(self, path, actors, seconds=2):
        with VideoWriter(path, 15) as video:
            for index in range(round(15 * seconds)):
                video.write(self.picture(actors, index / 15))
        return path


@pytest.fixture
def stage(tmp_path, monkeypatch):
    return Stage(tmp_path, monkeypatch)


@pytest.fixture
def walk(stage, tmp_path):
    """A two-second video of one walker, and the walker."""
    actor = Actor(lambda t: (100 + 60 * t, 120 + 10 * t))
    return stage.film(tmp_path / "walk.mp4", [actor]), actor


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the program in this process, which spares each test a second of imports."""
    from skytrack.cli.main import main

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", ["skytrack", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=end.value.code, out=out, err=err)

    return run
