import cv2
import numpy as np
import pytest
from rich.progress import Progress

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.messages.vision import Candidate, Detection, Frame, Lock, Scene
from skytrack.training.cutouts import tightened
from skytrack.training.dataset import read_dataset
from skytrack.training.material import read_material
from skytrack.training.recording import dataset_writer
from skytrack.training.scoring import average_precision, overlapping

BOX = Box(40, 30, 20, 10)


@pytest.fixture
def made(tmp_path):
    def make(label=b"1 0.25 0.35 0.1 0.1\n", yaml="train: images/a\nnames: [bird, drone]"):
        for part in ("images/a", "labels/a"):
            (tmp_path / part).mkdir(parents=True)
        image = np.full((100, 200, 3), 200, np.uint8)
        image[30:40, 40:60] = 50
        cv2.imwrite(str(tmp_path / "images/a/one.2.PNG"), image)
        (tmp_path / "labels/a/one.2.txt").write_bytes(label)
        (tmp_path / "list.txt").write_text("./images/a/one.2.PNG\n\n")
        (tmp_path / "data.yaml").write_text(yaml)
        return tmp_path

    return make


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"label": b"\xef\xbb\xbf\r\n1.0\t0.25  0.35 0.1 0.1 \r\n\r\n"},
        {"label": b"1 0.2 0.3 0.3 0.3 0.3 0.4"},
        {"yaml": "path: /another/machine\ntrain: ../images/a\nnames:\n  1: drone\n  0: bird"},
        {"yaml": "train: [list.txt]\nnames: [bird, drone]"},
    ],
)
def test_sets_are_read_as_tools_write_them(made, given):
    (still,) = read_dataset(made(**given)).train
    (mark,) = still.read()[1]
    assert mark.name == "drone"
    assert mark.box == pytest.approx(BOX)


@pytest.mark.parametrize(
    "line",
    [
        "2 .5 .5 .1 .1",
        "1 50 35 20 10",
        "1 .5 .5 .1",
        "1 0,5 0,5 0,1 0,1",
        "1 nan .5 .1 .1",
        "1 .5 .5 .1 .1 .9",
    ],
)
def test_a_bad_label_is_named_by_file_and_line(made, line):
    with pytest.raises(UserError, match=r"one\.2\.txt: line 2"):
        read_dataset(made(f"\n{line}".encode()))


def test_a_class_that_cannot_be_followed_is_named(made, capsys):
    folder = made(yaml="train: images/a\nnames: [DJI Mavic, Ｄrones.]")
    assert read_material(folder, False, Progress()).labels == {"drone"}
    assert "background: DJI Mavic." in capsys.readouterr().out


def test_a_set_of_poses_is_not_read_as_outlines(made):
    with pytest.raises(UserError, match="poses"):
        read_dataset(made(yaml="train: images/a\nnames: [a, person]\nkpt_shape: [17, 2]"))


def test_a_loose_box_is_drawn_in_to_its_object(made):
    (still,) = read_dataset(made(b"1 0.26 0.33 0.25 0.3")).train
    assert tightened(still).read()[1][0].box == pytest.approx(BOX)


def test_a_recording_keeps_sightings_and_marks_others_of_the_class(tmp_path):
    other, image = Box(100, 50, 30, 20), np.zeros((100, 200, 3), np.uint8)
    crowd = Candidate(1, other, "car", 0.9), Candidate(2, BOX, "person", 0.9)
    with dataset_writer(tmp_path / "set", "car") as keep:
        for index in range(200):
            lock = Lock(BOX, "tracker" if index < 180 else "kalman", 1)
            keep(Frame(index, index / 30, image), Scene(index, 0, (200, 100), None, lock, crowd))
    dataset = read_dataset(tmp_path / "set")
    assert (len(dataset.train), len(dataset.val)) == (20, 10)
    assert np.array([mark.box for mark in dataset.val[0].read()[1]]) == pytest.approx(
        np.array([BOX, other])
    )
    with pytest.raises(UserError, match="exists already"), dataset_writer(tmp_path / "set", "car"):
        pass
    with pytest.raises(UserError, match="never sighted"), dataset_writer(tmp_path / "no", "car"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["set"]


def test_average_precision_counts_doubles_and_misses():
    far, missed = Box(100, 0, 9, 9), Box(0, 90, 9, 9)
    found = [Detection(box, "car", score) for box, score in ((BOX, 0.9), (BOX, 0.8), (far, 0.7))]
    results = [(found, [("car", BOX), ("car", far), ("car", missed)])]
    assert average_precision(results, "car", overlapping) == pytest.approx((1 + 2 / 3) / 3)
