"""What a model's file, and the YAML note beside it, say about it."""

import ast
import json
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from pydantic import Field, PositiveFloat, field_validator

from skytrack.errors import UserError
from skytrack.inference.classes import COCO_NAMES
from skytrack.settings.documents import read_yaml, validated
from skytrack.settings.section import Section
from skytrack.vision.detection.decoding.layouts import LayoutName
from skytrack.vision.detection.decoding.yolo import Head

FORMAT = 1
WEIGHTS = Path(__file__).parent / "weights"


class HeadNote(Section):
    anchors: tuple[tuple[PositiveFloat, PositiveFloat], ...] = Field(min_length=1)
    scale_x_y: PositiveFloat = 1.0
    new_coords: bool = False


class Note(Section):
    """What cannot be seen from a model's tensors."""

    format: int = Field(FORMAT, le=FORMAT)
    layout: LayoutName | None = None
    names: tuple[str, ...] = ()
    size: tuple[int, int] | None = None  # width and height
    heads: tuple[HeadNote, ...] = ()

    @field_validator("names", mode="before")
    @classmethod
    def _listed(cls, names: Any) -> Any:
        if isinstance(names, dict):
            numbered = {int(number): name for number, name in names.items()}
            return [
                numbered.get(number, "")
                for number in range(min(max(numbered, default=-1) + 1, 10_000))
            ]
        return COCO_NAMES[80] if names == "coco" else names

    @field_validator("size")
    @classmethod
    def _tileable(cls, size: tuple[int, int] | None) -> tuple[int, int] | None:
        if size and not all(32 <= side <= 4096 for side in size):
            raise ValueError("each side must be from 32 to 4096")
        return size

    @property
    def yolo_heads(self) -> list[Head]:
        """From coarse to fine, which is from large anchors to small."""
        heads = [Head(**head.model_dump()) for head in self.heads]
        return sorted(heads, key=lambda head: -sum(w * h for w, h in head.anchors))


def note_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.yaml")


def read_note(path: Path, inside: dict[str, Any] | None = None) -> Note:
    """The note beside the model outranks what the model holds `inside`."""
    beside = note_path(path)
    written = read_yaml(beside) if beside.exists() else {}
    return validated(Note, (inside or {}) | written, str(beside if written else path))


def read_onnx(path: Path) -> tuple[onnx.ModelProto, Note]:
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise UserError(f"{path} is not an ONNX model, or is cut short") from error
    if not model.graph.output:
        raise UserError(f"{path} is not an ONNX model, or is cut short")
    said = {entry.key: entry.value for entry in model.metadata_props}
    if said.get("task", "detect") != "detect":
        raise UserError(f"{path} is a model for the task '{said['task']}', not a detector")
    try:
        inside = json.loads(said.get("skytrack", "{}"))
        if "names" in said:  # Ultralytics writes a Python literal
            inside["names"] = ast.literal_eval(said["names"])
        config = path.with_name("config.json")  # Hugging Face keeps them beside the model
        if "names" not in inside and model.graph.output[0].name == "logits" and config.exists():
            inside["names"] = json.loads(config.read_bytes()).get("id2label", ())
        labels = path.with_name("labels.txt")  # and so does pytorch-ssd
        if "names" not in inside and model.graph.output[0].name == "scores" and labels.exists():
            inside["names"] = labels.read_text("utf-8-sig").strip().splitlines()
    except (ValueError, SyntaxError) as error:
        raise UserError(f"the class names of {path} cannot be read: {error}") from error
    return model, read_note(path, inside)


def write_note(model: onnx.ModelProto, note: Note) -> None:
    onnx.helper.set_model_props(model, {"skytrack": note.model_dump_json(exclude_none=True)})
