"""Fails when accuracy on real footage drops. Each floor is a little under what is measured."""

from dataclasses import replace

import pytest

from skytrack.evaluation.datasets import find_clips
from skytrack.evaluation.hota import hota
from skytrack.evaluation.passes import run
from skytrack.evaluation.sequences import score_sequence
from skytrack.settings import load_settings


def figures(shared, name, models, frames=200, unaided=False):
    (clip,) = find_clips(shared / "footage" / name)
    clip = replace(clip, truth=clip.truth[:frames])
    return run(clip, load_settings(None, (), models), unaided).figures


@pytest.mark.parametrize(
    ("name", "frames", "auc", "wrong_lock"),
    [
        ("otb_Human3_first199", 199, 0.62, 0.015),  # behind a sign, and past other people
        ("uav123_group2", 80, 0.6, 0.1),  # under a roof, and out on another side
        ("dtb70_MountainBike6", 81, 0.68, 0.015),  # changes its looks within a few frames
        ("uavdt_S0601", 82, 0.72, 0.015),  # a car of 20 px
    ],
)
def test_ground_subjects(shared, name, frames, auc, wrong_lock):
    got = figures(shared, name, shared / "models", frames)
    assert got["auc"] > auc and got["precision"] > 0.88 and got["wrong_lock"] < wrong_lock


def test_a_ground_subject_with_no_downloads(shared, tmp_path):
    got = figures(shared, "vot2014_bicycle", tmp_path)
    assert got["auc"] > 0.55 and got["precision"] > 0.95


@pytest.mark.parametrize("name", ["halmstad_drone_013", "halmstad_drone_069"])
def test_a_drone_is_found_by_its_class_with_no_downloads(shared, tmp_path, name):
    got = figures(shared, name, tmp_path, 120, unaided=True)
    assert got["precision"] > 0.8 and got["wrong_lock"] == 0


def test_everyone(shared):
    settings = load_settings(None, ["subject.class=person"])
    assert hota([score_sequence(shared / "mot/TUD-Campus", settings, "det_frcnn.txt")]) > 0.57
