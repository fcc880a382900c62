"""Each exporter's layout, as a model whose one object lies in a known place."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.inference.engines import TensorSpec
from skytrack.inference.pictures import Filler
from skytrack.vision.detection.decoding.boxes import OutputTensor
from skytrack.vision.detection.decoding.layouts import layouts
from skytrack.vision.detection.decoding.yolo import Head, anchored

CAR = Box(100, 60, 80, 40)
CENTRED, CORNERS = (140, 80, 80, 40), (100, 60, 180, 100)
TINY_HEADS = """heads:
  - anchors: [[10, 14], [23, 27], [37, 58]]
  - anchors: [[81, 82], [135, 169], [344, 319]]
"""


def rows(count, values, first, blank=(50, 50, 9, 9)):
    table = np.zeros((1, count, values), np.float32)
    table[..., :4] = blank
    for column, value in first.items() if isinstance(first, dict) else enumerate(first):
        table[0, 0, column] = value
    return table


def yolox():
    table = rows(3549, 85, (), blank=(-0.2, 0.5, 0, 0))
    table[0, 52 * 52 + 5 * 26 + 8, (0, 1, 2, 3, 4, 7)] = 0.75, 0, np.log(5), np.log(2.5), 1, 0.9
    return table


def darknet():
    coarse, fine = np.full((3, 85, 13, 13), -9.0), np.full((3, 85, 26, 26), -9.0)
    coarse[1, (0, 1, 2, 3, 4, 7), 2, 4] = (
        np.log(3 / 5),
        0,
        np.log(80 / 135),
        np.log(40 / 169),
        20,
        np.log(9),
    )
    return {"fine": fine.reshape(1, 255, 26, 26), "coarse": coarse.reshape(1, 255, 13, 13)}


def detr(classes=92, car=3):
    logits = np.full((1, 100, classes), -30.0)
    logits[..., -1], logits[0, 0, car] = 0, np.log(9)
    return {"logits": logits, "pred_boxes": rows(100, 4, np.divide(CENTRED, 640), blank=0.5)}


def ssd():
    boxes = rows(10, 4, np.divide((60, 100, 100, 180), 320), blank=0)
    return {
        "detection_boxes:0": boxes,
        "detection_classes:0": np.full((1, 10), 3.0),
        "detection_scores:0": np.eye(1, 10) * 0.9,
        "num_detections:0": np.ones(1),
    }


def ssd_priors():
    chances = rows(3000, 4, (0.1, 0, 0.9, 0), blank=(1, 0, 0, 0))
    return {"scores": chances, "boxes": rows(3000, 4, np.divide(CORNERS, 320), blank=0.5)}


@pytest.fixture
def model(tmp_path):
    def write(side, outputs, note="", **metadata):
        outputs = outputs if isinstance(outputs, dict) else {"output0": outputs}
        tensors = {n: numpy_helper.from_array(np.float32(v)) for n, v in outputs.items()}
        graph = helper.make_graph(
            [helper.make_node("Constant", [], [n], value=tensor) for n, tensor in tensors.items()],
            "fixed",
            [helper.make_tensor_value_info("images", TensorProto.FLOAT, (1, 3, side, side))],
            [
                helper.make_tensor_value_info(n, TensorProto.FLOAT, v.shape)
                for n, v in outputs.items()
            ],
        )
        made = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 13)])
        helper.set_model_props(made, metadata)
        onnx.save(made, tmp_path / "model.onnx")
        if note:
            (tmp_path / "model.onnx.yaml").write_text(note)
        return tmp_path / "model.onnx"

    return write


def v8(count, values, first):
    return rows(count, values, {**dict(enumerate(CENTRED)), **first}).transpose(0, 2, 1)


def v5(count, values, first):
    return rows(count, values, {**dict(enumerate(CENTRED)), 4: 1, **first})


READABLE = {
    "YOLO26": (640, rows(300, 6, (*CORNERS, 0.9, 1)), "", {"names": "{0: 'kite', 1: 'car'}"}),
    "YOLOv8": (640, v8(8400, 84, {6: 0.9}), "", {}),
    "YOLOv8, one class": (320, v8(2100, 5, {4: 0.9}), "names: [Cars]", {}),
    "YOLOv5": (640, v5(25200, 85, {7: 0.9}), "", {}),
    "YOLOv5, one class": (320, v5(6300, 6, {5: 0.9}), "", {"names": "['van']"}),
    "YOLOX": (416, yolox(), "size: [416, 416]", {}),
    "Darknet": (416, darknet(), TINY_HEADS, {}),
    "YOLOv7, raw": (
        416,
        {n: np.moveaxis(v.reshape(1, 3, 85, *v.shape[2:]), 2, -1) for n, v in darknet().items()},
        TINY_HEADS,
        {},
    ),
    "RT-DETR, listed": (
        640,
        rows(300, 6, (*np.divide(CENTRED, 640), 0.9, 2), 0.5),
        "names: coco",
        {},
    ),
    "DETR": (640, detr(), "", {}),
    "RT-DETR": (
        640,
        rows(300, 6, (*np.divide(CENTRED, 640), 0.01, 0.9), 0.5),
        "names: [a, car]",
        {},
    ),
    "SSD": (320, ssd(), "names: coco", {}),
}


@pytest.mark.parametrize("kind", READABLE)
def test_a_layout_is_recognised_and_decoded(kind, model, detector, look):
    side, outputs, note, metadata = READABLE[kind]
    (found,) = look(detector(model=model(side, outputs, note, **metadata)), aerial=False)
    assert (found.label, found.score) == ("car", pytest.approx(0.9, abs=1e-3))
    assert found.box == pytest.approx(CAR, abs=0.01)


REFUSED = {
    "transposed": (640, v8(8400, 84, {}).transpose(0, 2, 1), "", {}, r"\(1, 8400, 84\)"),
    "YOLOX, decoded": (416, v5(3549, 85, {}), "", {}, r"\(1, 3549, 85\)"),
    "in shares": (640, v8(8400, 84, {}) / 640, "", {}, r"\(1, 84, 8400\)"),
    "no names": (320, v8(2100, 5, {}), "", {}, r"\(1, 5, 2100\), and no class names"),
    "wrong names": (320, v8(2100, 6, {}), "names: [car]", {}, "2 classes, but names 1"),
    "foreign names": (320, v8(2100, 5, {}), "names: [kite]", {}, r"classes of .* \(kite\)"),
    "no anchors": (416, darknet(), "", {}, r"\(1, 255, 26, 26\).*`heads:`"),
    "after the sigmoid": (
        416,
        {n: 1 / (1 + np.exp(-v)) for n, v in darknet().items()},
        TINY_HEADS,
        {},
        "not a known",
    ),
    "DETR with no class for nothing": (640, detr(91), "", {}, "no class names"),
    "wrong layout": (640, v8(8400, 84, {}), "layout: yolox", {}, "not the layout yolox"),
    "SSD's raw logits": (
        320,
        {**ssd_priors(), "scores": np.full((1, 3000, 4), -3)},
        "",
        {},
        r"\(1, 3000, 4\), which is not a known",
    ),
    "pose": (640, v8(8400, 56, {}), "", {"task": "pose"}, "task 'pose'"),
    "classifier": (224, np.zeros((1, 1000)), "", {}, r"\(1, 1000\)"),
    "later note": (320, v8(2100, 5, {}), "format: 2", {}, "format"),
    "odd metadata": (320, v8(2100, 5, {}), "", {"names": "drone, bird"}, "cannot be read"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_what_could_be_misread_is_refused(kind, model, detector):
    side, outputs, note, metadata, message = REFUSED[kind]
    with pytest.raises(UserError, match=message):
        detector(model=model(side, outputs, note, **metadata))


def test_hugging_face_names_are_read_from_beside_the_model(model, detector, look, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"1": "uav", "0": "kite"}}))
    (found,) = look(detector(model=model(640, detr(3, 1))))
    assert found.label == "drone"


def test_a_jetson_ssd_takes_its_names_from_beside_the_model(model, detector, look, tmp_path):
    (tmp_path / "labels.txt").write_text("BACKGROUND\nboat\nCar\nkite\n\n", newline="\r\n")
    (found,) = look(detector(model=model(320, ssd_priors())), aerial=False)
    assert (found.label, found.box) == ("car", pytest.approx(CAR, abs=0.01))


def test_integer_heads_decode_as_their_real_values_do():
    heads = [Head(((81, 82), (135, 169)), 1.05), Head(((10, 14), (23, 27)), 2, new_coords=True)]
    random = np.random.default_rng(1)
    stored = [random.integers(-128, 20, (1, 14, n, n), np.int8) for n in (13, 26)]
    integers = anchored(heads, [OutputTensor(one, 0.125) for one in stored], (416, 416))
    reals = anchored(heads, [OutputTensor(one * np.float32(0.125)) for one in stored], (416, 416))
    assert len(reals.scores) > 100
    for one, other in zip(integers, reals, strict=True):
        assert one == pytest.approx(other)


@pytest.mark.parametrize(
    ("layout", "dtype", "scale", "wanted"),
    [
        ("yolox", "float32", 1, (10, 100, 250)),
        ("yolov8", "float32", 1, (250 / 255, 100 / 255, 10 / 255)),
        ("yolov8", "float16", 1, (250 / 255, 100 / 255, 10 / 255)),
        ("detr", "float32", 1, (2.163, -0.285, -1.630)),
        ("ssd", "uint8", 1, (250, 100, 10)),
        ("anchored", "int8", 2**-6, (63, 25, 3)),
        ("centres", "int8", 2**-7, (-118, -28, 122)),
    ],
)
@pytest.mark.parametrize("interleaved", [False, True])
def test_each_network_gets_its_own_order_and_scale_of_colours(
    layout, dtype, scale, wanted, interleaved
):
    buffer = np.zeros((1, 32, 64, 3) if interleaved else (1, 3, 32, 64), dtype)
    filler = Filler(TensorSpec(list(buffer.shape), dtype, scale, [], []), layouts()[layout])
    filler.fill(buffer, np.full((20, 30, 3), (10, 100, 250), np.uint8))
    assert (buffer[0, 5, 7] if interleaved else buffer[0, :, 5, 7]) == pytest.approx(
        wanted, abs=2e-3
    )
