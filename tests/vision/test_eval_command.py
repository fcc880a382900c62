"""`skytrack eval`: its figures, and data sets as they are distributed."""

import json

import cv2
import numpy as np
import pytest

from skytrack.errors import UserError
from skytrack.evaluation.hota import hota, tally
from skytrack.evaluation.metrics import one_pass
from skytrack.io.tables import read_numbers

NONE = [np.nan] * 4


def test_one_pass_scores_by_hand():
    truth = np.array([[0, 0, 10, 10]] * 4 + [NONE])
    boxes = np.array([[0, 0, 10, 10], [15, 0, 10, 10], [40, 0, 10, 10], NONE, [0, 0, 10, 10]])
    assert one_pass(boxes, truth) == pytest.approx((20 / 21 / 4, 2 / 4, 2 / 5))


def test_hota_of_a_track_that_changes_its_id_halfway():
    truth = np.array([[n, 1, 0, 0, 10, 10] for n in range(10)], float)
    tracks = truth.copy()
    tracks[5:, 1] = 2
    assert hota([tally(truth, truth)]) == pytest.approx(1)
    assert hota([tally(tracks, truth)]) == pytest.approx(0.5**0.5)


@pytest.fixture
def pictures(stage):
    """Writes ten pictures of a walker, and returns the boxes, counted from 1."""
    actor = stage.Actor(lambda t: (100 + 90 * t, 120))

    def write(folder):
        folder.mkdir(parents=True)
        for n in range(10):
            cv2.imwrite(folder / f"{n + 1:06}.jpg", stage.picture([actor], n / 30))
        return np.array([actor.box(n / 30) for n in range(10)]) + np.array((1, 1, 0, 0))

    return write


def test_otb_with_a_variant_and_a_plot(cli, pictures, tmp_path):
    np.savetxt(tmp_path / "groundtruth_rect.txt", pictures(tmp_path / "img"), "%d", "\t")
    assert "--class" in cli("eval", ".").err
    variant = "--against", "tracker.preset=detector"
    done = cli("eval", ".", "--class", "person", *variant, "--plot", "p.png", "--json")
    default, other = json.loads(done.out)["means"]
    assert default["auc"]["value"] > 0.85 and default["wrong_lock"]["value"] == 0
    assert other["variant"] == variant[1] and other["auc"]["value"] < 0.2  # there is no detector
    assert cv2.imread(tmp_path / "p.png").std() > 0


def test_uav123_with_a_recording_in_parts(cli, pictures, tmp_path):
    boxes = pictures(tmp_path / "data_seq/UAV123/person1")
    (tmp_path / "anno/UAV123").mkdir(parents=True)
    np.savetxt(tmp_path / "anno/UAV123/person1_2.txt", boxes[5:], "%d", ",")
    assert "configSeqs.m" in cli("eval", ".").err
    (tmp_path / "configSeqs.m").write_text("struct('name','person1_2','path','x','startFrame',6)")
    (clip,) = json.loads(cli("eval", ".", "--json").out)["clips"]
    assert clip["clip"] == "UAV123/person1_2" and clip["auc"] > 0.85


def test_motchallenge_with_its_detections(cli, pictures, tmp_path):
    boxes = pictures(tmp_path / "A/img1")
    (tmp_path / "A/seqinfo.ini").write_text("[Sequence]\nimDir=img1\nframeRate=30\n")
    rows = np.column_stack((np.arange(1, 11), np.ones(10), boxes, np.ones(10)))
    for name in "gt", "det":
        (tmp_path / "A" / name).mkdir()
        np.savetxt(tmp_path / "A" / name / f"{name}.txt", rows, "%g", ",")
    report = json.loads(cli("eval", ".", "--detections", "det.txt", "--json").out)
    assert report["sequences"][-1]["hota"] > 0.9


def test_yolo_stills(cli, shared, tmp_path):
    stills = shared / "stills/halmstad"
    (tmp_path / "few.txt").write_text(
        "\n".join(map(str, sorted(stills.glob("images/val/*"))[::20]))
    )
    (tmp_path / "data.yaml").write_text("val: few.txt\nnames: [drone, bird, airplane, helicopter]")
    assert json.loads(cli("eval", ".", "--json").out)["stills"][0]["map_centre"] > 0.3


def test_a_folder_without_labels_is_named(cli):
    done = cli("eval", ".")
    assert done.code == 2 and "no labelled footage" in done.err


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,3,4\n",
        "\ufeff1.5, 2, 3, 4,\r\n\r\n",
        "1,5;2;3;4",
        "1,5\t2\t3\t4",
        "x,y,w,h\n1.5,2,3,4",
    ],
)
def test_numbers_as_people_save_them(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    assert read_numbers(tmp_path / "t.txt", 4, exact=True).tolist() == [[1.5, 2, 3, 4]]


@pytest.mark.parametrize(
    "text", ["1,5,2,3,4", "1,2,3", '"1,378.6",2,3,4', "1 378,6;2;3;4", "1,2,3,4\n1,2,x,4"]
)
def test_a_bad_line_is_named(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(UserError, match=f"line {len(text.splitlines())}"):
        read_numbers(tmp_path / "t.txt", 4, exact=True)
