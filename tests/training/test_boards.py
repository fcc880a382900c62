import runpy

import numpy as np
import onnxruntime
import pytest

from skytrack.errors import UserError
from skytrack.inference.detector import AERIAL_FLOAT
from skytrack.inference.model_file import read_note
from skytrack.training.darknet import from_darknet

CFG = """[net]
width=64
height=32
[convolutional]  # 0
batch_normalize=1
filters=4
size=3
stride=2
pad=1
activation={activation}
[route]
layers=-1
groups=2
group_id=1
[maxpool]
size=2
stride=2
[upsample]
stride=2
[route]
layers = -1, 0
[convolutional]
filters=6
size=1
activation={last}
[yolo]
mask=1
anchors=1,2, 30,20
classes=1
"""


@pytest.fixture
def darknet(tmp_path):
    """Writes a small Darknet model, and gives its files and its weights."""

    def write(activation="leaky", last="linear", spare=0):
        random = np.random.default_rng(0)
        shapes = (4,), (4,), (4,), (4,), (4, 3, 3, 3), (6,), (6, 6, 1, 1)
        weights = [random.normal(0, 1, shape).astype("<f4") for shape in shapes]
        weights[3] = np.abs(weights[3]) + 0.1
        body = b"".join(one.tobytes() for one in weights) + bytes(8)
        files = [tmp_path / f"a.{suffix}" for suffix in ("cfg", "weights", "names")]
        files[0].write_text(CFG.format(activation=activation, last=last), newline="\r\n")
        files[1].write_bytes(
            np.array([0, 2, 5, 0, 0], "<i4").tobytes() + body[: len(body) - 8 + spare]
        )
        files[2].write_text("quadcopter\n\n", encoding="utf-8-sig")
        return files, weights

    return write


@pytest.mark.parametrize(
    ("activation", "last"), [("leaky", "linear"), ("mish", "logistic"), ("swish", "linear")]
)
def test_an_import_computes_what_darknet_would(torch, darknet, activation, last):
    files, weights = darknet(activation, last)
    bias, scale, mean, variance, kernel, head_bias, head = map(torch.tensor, weights)
    nn, image = torch.nn.functional, torch.rand(1, 3, 32, 64)
    first = nn.batch_norm(nn.conv2d(image, kernel, None, 2, 1), mean, variance, scale, bias)
    first = {"leaky": lambda x: nn.leaky_relu(x, 0.1), "mish": nn.mish, "swish": nn.silu}[
        activation
    ](first)
    side = nn.interpolate(nn.max_pool2d(first[:, 2:], 2), scale_factor=2)
    wanted = nn.conv2d(torch.cat((side, first), 1), head, head_bias)
    session = onnxruntime.InferenceSession(from_darknet(*files[:2], ["drone"]).SerializeToString())
    assert session.run(None, {"image": image.numpy()})[0] == pytest.approx(wanted.numpy(), abs=1e-4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"spare": -4}, "too short"),
        ({"spare": 4}, "too long"),
        ({"last": "selu"}, r"line 22: .* selu"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(darknet, given, message):
    with pytest.raises(UserError, match=message):
        from_darknet(*darknet(**given)[0][:2], ["drone"])


def rebuilt_for_the_dpu(folder):
    """What the recipe's torch network and the ONNX file each give for a calibration picture."""
    recipe = runpy.run_path(str(folder / "to_dpu.py"))
    image = recipe["pictures"](folder)[0]
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    (output,) = recipe["GraphModule"](folder).eval()(image)
    return output.detach().numpy(), session.run(None, {"image": image.numpy()})[0]


def test_mish_is_named_before_a_dpu_export_and_can_be_swapped(
    torch, skytrack, darknet, drones, tmp_path
):
    assert skytrack("darknet", *darknet("mish")[0]).stdout == "darknet.onnx finds drone\n"
    refused = skytrack("export", "dpu", "darknet.onnx", drones)
    assert refused.returncode == 2
    assert "0_convolutional_mish: Mish: --leaky swaps it" in refused.stderr
    assert not (tmp_path / "dpu").exists()
    assert (
        "1 activations were swapped"
        in skytrack("export", "dpu", "darknet.onnx", drones, "--leaky").stdout
    )
    rebuilt, wanted = rebuilt_for_the_dpu(tmp_path / "dpu")
    assert rebuilt == pytest.approx(wanted, abs=1e-3)
    assert read_note(tmp_path / "dpu" / "model.xmodel").heads[0].anchors == ((30, 20),)


def test_the_stock_model_goes_to_the_dpu_whole(torch, skytrack, drones, tmp_path):
    ran = skytrack("export", "dpu", AERIAL_FLOAT, drones, "--size", "192x128")
    assert ran.returncode == 0, ran.stderr
    rebuilt, wanted = rebuilt_for_the_dpu(tmp_path / "dpu")
    assert rebuilt == pytest.approx(wanted, abs=1e-3)
    assert rebuilt[0, 0].max() > 0  # the picture shows the drone, in the colours that it expects


def test_a_python_without_rockchips_toolkit_is_named(skytrack, drones, tmp_path):
    ran = skytrack("export", "rknn", "stock", drones)
    assert (ran.returncode, "No module named 'rknn'" in ran.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
