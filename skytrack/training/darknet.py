"""Turns Darknet's `.cfg` and `.weights` into an ONNX model with raw YOLO heads."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper

from skytrack.errors import UserError
from skytrack.inference.model_file import HeadNote, Note
from skytrack.training.builder import Builder
from skytrack.training.dataset import text_lines
from skytrack.vision.detection.decoding.boxes import Tensor

_NORM_EPSILON = 1e-5


class _Section(dict[str, str]):
    def __init__(self, kind: str, line: int) -> None:
        super().__init__()
        self.kind, self.line = kind, line

    def number(self, key: str, default: int | None = None) -> int:
        return int(self[key] if default is None else self.get(key, default))

    def numbers(self, key: str) -> list[float]:
        return [float(word) for word in self[key].split(",") if word]


class _Layer(NamedTuple):
    name: str
    channels: int
    logits: str = ""  # before a logistic activation, which the decoder applies itself


def _sections(path: Path) -> list[_Section]:
    sections: list[_Section] = []
    for number, text in enumerate(text_lines(path), 1):
        line = "".join(text.partition("#")[0].split())
        if line.startswith("["):
            sections.append(_Section(line.strip("[]"), number))
        elif "=" in line and sections:
            sections[-1].setdefault(*line.split("=", 1))
        elif line and not line.startswith(";"):
            raise UserError(f"{path}: line {number} is neither [section] nor key=value")
    if not sections or sections[0].kind not in ("net", "network"):
        raise UserError(f"{path} does not begin with [net]")
    return sections


class _Importer(Builder):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        self._path, data = weights, weights.read_bytes()
        major, minor = np.frombuffer(data[:8].ljust(8), "<i4").tolist()
        # From version 0.2 on, the header counts the pictures seen in 64 bits.
        body = data[20 if major * 10 + minor >= 2 else 16 :]
        self.unread: Tensor = np.frombuffer(body, "<f4", len(body) // 4)
        self.layers: list[_Layer] = []
        self.heads: dict[str, HeadNote] = {}

    def _take(self, count: int) -> Tensor:
        taken, self.unread = np.split(self.unread, [count])
        if len(taken) < count:
            raise UserError(f"{self._path} is too short for this .cfg")
        return taken

    def add(self, section: _Section) -> None:
        name, last = f"{len(self.layers)}_{section.kind}", (self.layers or [_Layer("image", 3)])[-1]
        match section.kind:
            case "convolutional":
                layer = self._convolution(section, last, name)
            case "maxpool":
                stride = section.number("stride", 1)
                size = section.number("size", stride)
                pads = 2 * [(size - 1) // 2] + 2 * [size // 2]
                shape = {"kernel_shape": (size, size), "strides": (stride, stride), "pads": pads}
                layer = _Layer(self.node("MaxPool", [last.name], name, **shape), last.channels)
            case "upsample":
                layer = _Layer(
                    self.enlarged(last.name, section.number("stride", 2), name), last.channels
                )
            case "route":
                layer = self._route(section, name)
            case "shortcut":
                total = self.node(
                    "Add", [last.name, self.layers[section.number("from")].name], name
                )
                layer = _Layer(
                    self._activated(total, section.get("activation", "linear")), last.channels
                )
            case "yolo":
                layer = last
                anchors = np.reshape(section.numbers("anchors"), (-1, 2))
                self.heads[last.logits or last.name] = HeadNote(
                    anchors=anchors[np.array(section.numbers("mask"), int)].tolist(),
                    scale_x_y=float(section.get("scale_x_y", 1)),
                    new_coords=bool(section.number("new_coords", 0)),
                )
            case _:
                raise ValueError("this kind of layer is not supported")
        self.layers.append(layer)

    def _convolution(self, section: _Section, last: _Layer, name: str) -> _Layer:
        if unknown := section.keys() & {
            "dilation",
            "stride_x",
            "stride_y",
            "antialiasing",
            "share_index",
        }:
            raise ValueError(f"{min(unknown)} is not supported")
        filters, size, groups = (
            section.number("filters"),
            section.number("size"),
            section.number("groups", 1),
        )
        bias, gain = self._take(filters), np.ones(filters, np.float32)
        if section.number("batch_normalize", 0):
            scale, mean, variance = self._take(3 * filters).reshape(3, -1)
            gain *= scale / np.sqrt(variance + _NORM_EPSILON)
            bias = bias - mean * gain
        weight = (
            self._take(filters * last.channels // groups * size**2).reshape(filters, -1)
            * gain[:, None]
        )
        inputs = [
            last.name,
            self.constant(f"{name}.weight", weight.reshape(filters, -1, size, size)),
            self.constant(f"{name}.bias", bias),
        ]
        pad = size // 2 if section.number("pad", 0) else section.number("padding", 0)
        shape = {
            "kernel_shape": (size, size),
            "strides": 2 * [section.number("stride", 1)],
            "pads": 4 * [pad],
        }
        self.node("Conv", inputs, name, group=groups, **shape)
        activation = section.get("activation", "logistic")
        return _Layer(self._activated(name, activation), filters, name * (activation == "logistic"))

    def _activated(self, source: str, activation: str) -> str:
        name = f"{source}_{activation}"
        match activation:
            case "linear":
                return source
            case "leaky":
                return self.node("LeakyRelu", [source], name, alpha=0.1)
            case "relu" | "logistic":
                return self.node("Relu" if activation == "relu" else "Sigmoid", [source], name)
            case "swish":
                gate = self.node("Sigmoid", [source], f"{name}.gate")
            case "mish":
                gate = self.node(
                    "Tanh", [self.node("Softplus", [source], f"{name}.soft")], f"{name}.gate"
                )
            case _:
                raise ValueError(f"the activation {activation} is not supported")
        return self.node("Mul", [source, gate], name)

    def _route(self, section: _Section, name: str) -> _Layer:
        parts = [self.layers[int(index)] for index in section.numbers("layers")]
        if (groups := section.number("groups", 1)) > 1:
            parts = [
                self._group(part, groups, section.number("group_id", 0), f"{name}.{n}")
                for n, part in enumerate(parts)
            ]
        if len(parts) == 1:
            return parts[0]
        joined = self.node("Concat", [part.name for part in parts], name, axis=1)
        return _Layer(joined, sum(part.channels for part in parts))

    def _group(self, layer: _Layer, groups: int, group: int, name: str) -> _Layer:
        """Picks channels with a convolution, which a DPU runs for certain, and not with a slice."""
        picker = np.split(np.eye(layer.channels, dtype=np.float32), groups)[group]
        inputs = layer.name, self.constant(f"{name}.weight", picker[..., None, None])
        return _Layer(self.node("Conv", inputs, name, kernel_shape=(1, 1)), len(picker))


def from_darknet(cfg: Path, weights: Path, names: Sequence[str]) -> onnx.ModelProto:
    (net, *sections), importer = _sections(cfg), _Importer(weights)
    section = net
    try:
        shape = 1, net.number("channels", 3), net.number("height"), net.number("width")
        for section in sections:
            importer.add(section)
    except (ValueError, LookupError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise UserError(f"{cfg}: line {section.line}: [{section.kind}]: {cause}") from error
    if not importer.heads or len(importer.unread):
        raise UserError(
            f"{weights} is too long for this .cfg" if importer.heads else f"{cfg} has no [yolo]"
        )
    note = Note(layout="anchored", names=tuple(names), heads=tuple(importer.heads.values()))
    return importer.model(
        helper.make_tensor_value_info("image", TensorProto.FLOAT, shape), list(importer.heads), note
    )
