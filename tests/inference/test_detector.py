import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skytrack.errors import UserError
from skytrack.geometry import Box, Lens, Pose, from_euler, vec3
from skytrack.inference.detector import AERIAL_FLOAT, AERIAL_INT8
from skytrack.inference.known_picture import TRUTH, check_detector
from skytrack.inference.model_file import WEIGHTS
from skytrack.inference.pictures import pieces
from skytrack.messages.vision import Window
from skytrack.subjects import KINDS
from skytrack_sim.render import Body, Renderer, true_box

AERIAL = {label for label, kind in KINDS.items() if kind.aerial}


def test_the_stock_weights_are_small_and_need_no_download(detector):
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 3_000_000
    stock = detector()
    assert stock.labels == AERIAL
    assert {check_detector(stock, label).verdict for label in AERIAL} == {"ok"}
    assert "models pull" in check_detector(stock, "person").remedy


def test_yolox_finds_each_ground_class_in_any_window(detector, look, shared):
    both = detector(shared / "models")
    assert {check_detector(both, label).verdict for label in KINDS} == {"ok"}
    person = look(both, region=Box(-30.5, 190, 130, 150), zoom=1.3, aerial=False)[0]
    assert person.label == "person"
    assert person.box.iou(TRUTH["person"]) > 0.7


def test_a_model_that_gives_wrong_answers_blocks_the_flight(detector, tmp_path):
    (model := tmp_path / "mixed.onnx").write_bytes(AERIAL_INT8.read_bytes())
    (tmp_path / "mixed.onnx.yaml").write_text("names: [bird, airplane, helicopter, drone]")
    assert check_detector(detector(model=model), "drone").verdict == "blocks"


def test_a_workshop_model_of_people_does_not_switch_yolox_off(detector, shared, tmp_path):
    (model := tmp_path / "own.onnx").write_bytes(AERIAL_INT8.read_bytes())
    (tmp_path / "own.onnx.yaml").write_text("names: [a, person, b, c]")
    assert check_detector(detector(shared / "models", model=model), "person").verdict == "ok"


@pytest.mark.parametrize(
    "content",
    [b"", b"<html>Not found</html>", AERIAL_FLOAT.read_bytes()[:9999]],
    ids=["empty", "page", "cut"],
)
def test_a_damaged_model_is_one_clear_error(detector, tmp_path, content):
    (tmp_path / "yolox_nano.onnx").write_bytes(content)
    with pytest.raises(UserError, match="is not an ONNX model"):
        detector(tmp_path)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": "gone.onnx"}, "there is no model gone.onnx"),
        ({"runtime": "dpu"}, "needs detector.model"),
        ({"runtime": "rknn", "model": AERIAL_FLOAT}, r"runs \.rknn files"),
        ({"server": "tcp://127.0.0.1:1"}, "needs detector.key"),
    ],
)
def test_settings_that_do_not_fit_together_are_explained(detector, given, message):
    with pytest.raises(UserError, match=message):
        detector(**given)


def test_a_tracker_is_not_taken_for_a_detector(detector, shared):
    for name in ("vittrack", "nanotrack_v3_backbone", "nanotrack_v3_head"):
        with pytest.raises(UserError, match=name):
            detector(model=shared / "models" / f"{name}.onnx")


@given(
    st.builds(
        Box, st.floats(-300, 700), st.floats(-300, 700), st.floats(0, 900), st.floats(0, 900)
    ),
    st.floats(0.05, 4),
    st.sampled_from([None, (320, 320), (416, 192)]),
)
def test_pieces_cover_the_window_inside_the_frame_and_fit_the_input(region, zoom, limit):
    covered = np.zeros((480, 640), bool)
    for piece in pieces(covered, Window(region, zoom, True), limit):
        part = covered[piece.top : piece.top + piece.height, piece.left : piece.left + piece.width]
        assert part.shape == (piece.height, piece.width)
        assert not limit or (piece.size[0] <= limit[0] and piece.size[1] <= limit[1])
        part[:] = True
    seen = region.intersection(Box(0, 0, 640, 480))
    assert abs(covered.sum() - seen.area) <= seen.w + seen.h + 1


def test_rendered_drones_are_measured_without_bias(detector, look):
    stock, random, lens = detector(), np.random.default_rng(0), Lens.from_hfov(160, 128, 14)
    renderers, errors, false = [Renderer(seed) for seed in range(3)], [], 0
    for number in range(90):
        pose = Pose((number * 9.0, 0, -12), from_euler(0, random.uniform(-0.3, 0.2), number), lens)
        ray = pose.rays_ned([random.uniform(50, 80, 2)])[0]
        at = vec3(pose.position_ned_m + ray * random.uniform(5.5, 20))
        body = Body("drone", at, from_euler(*random.normal(0, 0.15, 2), number), 0.5, number)
        true, found = true_box(pose, body), look(stock, renderers[number % 3].render(pose, [body]))
        errors += [
            d.box.w / true.w - 1 for d in found[:1] if d.label == "drone" and d.box.iou(true)
        ]
        false += sum(d.score > 0.3 and not d.box.iou(true) for d in found)
    assert len(errors) >= 75
    assert false <= 2
    assert abs(np.mean(errors)) < 0.1
    assert np.std(errors) < 0.15


def test_real_drones_are_the_surest_detection(detector, look, shared):
    stock, hits = detector(), []
    for folder in sorted(shared.glob("footage/halmstad_drone_*")):
        video = cv2.VideoCapture(str(folder / "video.mp4"))
        for index, row in enumerate(np.loadtxt(folder / "groundtruth.txt", delimiter=",")[:100]):
            video.grab()
            if index % 20 == 0:
                found = look(stock, video.retrieve()[1])
                hits.append(bool(found) and math.dist(found[0].box.centre, Box(*row).centre) < 20)
    assert np.mean(hits) > 0.88
