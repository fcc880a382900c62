import json
import shutil

import numpy as np
import onnxruntime
import pytest
from rich.progress import Progress

from skytrack.errors import UserError
from skytrack.inference.detector import AERIAL_FLOAT, only
from skytrack.settings.detector import DetectorSettings
from skytrack.training.dataset import read_dataset
from skytrack.training.material import read_material
from skytrack.training.scoring import score


def job(data, out):
    from skytrack.training.workshop import Job

    progress = Progress(disable=True)
    return Job(read_material(data, False, progress), out, progress)


def test_the_stock_models_torch_weights_are_recovered_exactly(torch):
    from skytrack.training.graph import from_onnx

    image = torch.rand(1, 3, 64, 96) * 2 - 1
    (wanted,) = onnxruntime.InferenceSession(AERIAL_FLOAT).run(None, {"image": image.numpy()})
    assert from_onnx(AERIAL_FLOAT)(image).detach().numpy() == pytest.approx(wanted, abs=1e-3)


def test_a_recording_teaches_a_new_class(torch, skytrack, boats, tmp_path):
    trained = skytrack("train", boats, "--steps", 80, "--out", "boat.onnx")
    assert trained.returncode == 0, trained.stderr
    assert "| Classes | boat |" in (tmp_path / "boat.card.md").read_text()
    model = only(tmp_path / "boat.onnx", DetectorSettings())
    assert score(model, read_dataset(boats).val).map_centre > 0.7


def test_pruning_and_quantising_keep_a_detector_that_bench_can_compare(
    torch, skytrack, drones, tmp_path
):
    from skytrack.training.graph import from_onnx
    from skytrack.training.pruning import operations_per_pixel

    for arguments in (
        ("prune", "stock", drones, "--keep", 0.8, "--steps", 40),
        ("quantise", "pruned.onnx", drones),
        ("bench", drones, "stock", "pruned.onnx", "int8.onnx", "--plot", "plot.png", "--json"),
    ):
        ran = skytrack(*arguments)
        assert ran.returncode == 0, ran.stderr
    parent, pruned = from_onnx(AERIAL_FLOAT), from_onnx(tmp_path / "pruned.onnx")
    assert operations_per_pixel(pruned) <= 0.8 * operations_per_pixel(parent)
    assert len([*pruned.fine, *pruned.coarse]) == len([*parent.fine, *parent.coarse]) - 1
    assert [row["map50"] > 0.7 for row in json.loads(ran.stdout)["results"]] == [True] * 3
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_idle_channels_and_blocks_are_the_ones_removed(torch):
    from skytrack.training.network import CentreNetwork
    from skytrack.training.pruning import operations_per_pixel, pruned

    parent = CentreNetwork(["drone"]).eval()
    parent.coarse[1].second.norm.weight.data[:] = 0
    parent.merge.norm.weight.data[5:21] = 0
    shallow = pruned(parent, 1, 1)
    smaller = pruned(
        parent, 0.999 * operations_per_pixel(shallow) / operations_per_pixel(parent), 1
    )
    image = torch.rand(1, 3, 64, 64)
    assert (len(smaller.coarse), smaller.head.in_channels) == (2, 48)
    assert torch.allclose(smaller(image), parent(image), atol=1e-5)
    with pytest.raises(UserError, match="cannot be cut"):
        pruned(shallow, 0.05, 0)


def test_stopped_training_goes_on_from_its_checkpoint(torch, drones, tmp_path, monkeypatch):
    from skytrack.training import fitting

    def interrupt(_task, completed, description="", **_):
        done.extend([completed] if description else [])
        if done == [0.25, 0.5, 0.75]:
            raise KeyboardInterrupt

    work, budget, done = job(drones, tmp_path / "a.onnx"), fitting.Budget(100, 4), []
    monkeypatch.setattr(fitting, "CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(work.progress, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        work.train(AERIAL_FLOAT, budget, resume=False)
    with pytest.raises(UserError, match="add --resume"):
        work.train(AERIAL_FLOAT, budget, resume=False)
    work.train(AERIAL_FLOAT, budget, resume=True)
    assert done[3:] == [0.75, 1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.card.md", "a.onnx"]


def test_the_loss_is_least_for_an_output_that_decodes_to_the_marks(torch):
    from skytrack.geometry import Box
    from skytrack.training.dataset import Mark
    from skytrack.training.loss import loss, target
    from skytrack.vision.detection.decoding.boxes import OutputTensor
    from skytrack.vision.detection.decoding.centres import GAIN, centres

    box = Box(21.3, 40.6, 17, 9)
    maps = target([Mark("bird", box), Mark("tree", Box(70, 9, 9, 9))], ["drone", "bird"], 96)
    kind = 4.6 * maps[5]
    ideal = np.stack([24 * maps[0] - 12, *GAIN * maps[1:5], 0 * kind, kind])[None]
    found = centres([OutputTensor(ideal)], (96, 96))
    assert np.hstack((found.centres, found.sizes)) == pytest.approx(
        np.tile((*box.centre, 17, 9), (len(found.scores), 1)), abs=0.01
    )
    assert set(found.classes) == {1}
    right, shifted = (
        loss(torch.tensor(np.roll(ideal, n, 3)), torch.tensor(maps[None])) for n in (0, 2)
    )
    assert right < 0.1 < 5 < shifted


def test_a_gpus_memory_keeps_each_picture_with_its_target(torch, monkeypatch):
    from skytrack.geometry import Box
    from skytrack.training import memory
    from skytrack.training.dataset import Mark
    from skytrack.training.loss import target

    monkeypatch.setattr(memory, "_KEPT", 2 * memory.FRESH)
    kept, places = memory.Memory(), []
    for left in (2, 5, 11):
        image = torch.zeros(memory.FRESH, 32, 32, 3)
        image[:, 8:12, left : left + 4] = 1
        maps = torch.tensor(target([Mark("drone", Box(left, 8, 4, 4))], ["drone"], 32))
        images, targets = kept.mixed(image, maps.repeat(memory.FRESH, 1, 1, 1))
        lefts = images[:, 8, :, 0].argmax(1).tolist()
        for shown, given in zip(lefts, targets, strict=True):
            wanted = target([Mark("drone", Box(shown, 8, 4, 4))], ["drone"], 32)
            assert given.numpy() == pytest.approx(wanted)
        places.append(set(lefts))
    assert places == [{26}, {2, 5}, {23, 17}]  # every other batch is mirrored


def test_mistakes_get_one_message_and_cost_no_file(torch, skytrack, drones, tmp_path):
    own = shutil.copy(AERIAL_FLOAT, tmp_path / "own.onnx")
    broken = shutil.copytree(drones, tmp_path / "broken")
    for picture in broken.glob("images/train/*"):
        picture.write_text("no picture")
    for arguments, message in (
        (("quantise", own, drones, "--out", own), "it is the input"),
        (("train", broken), "is not a picture"),
    ):
        ran = skytrack(*arguments)
        assert (ran.returncode, "Traceback" in ran.stderr) == (2, False)
        assert message in ran.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "own.onnx"]
