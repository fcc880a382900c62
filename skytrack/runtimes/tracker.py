"""Builds the tracker that the settings name, with its networks."""

from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime

from skytrack.errors import UserError
from skytrack.runtimes.model_file import read_onnx
from skytrack.runtimes.own import OWN
from skytrack.runtimes.store import BACKBONE, HEAD, VITTRACK, Weights
from skytrack.settings import Settings
from skytrack.subjects import KINDS
from skytrack.vision.looks import Looks
from skytrack.vision.trackers import Floats, Network, Tracker
from skytrack.vision.trackers.dsst import Dsst
from skytrack.vision.trackers.pair import Steadied
from skytrack.vision.trackers.patch_colour import PatchColour
from skytrack.vision.trackers.siamese import SEARCH_CELLS, NanoTrack, VitTrack
from skytrack.vision.trackers.silhouette import Fitted

OUTPUT_SHAPES = {
    BACKBONE: [[1, 96, 16, 16]],
    HEAD: [[1, 2, 15, 15], [1, 4, 15, 15]],
    VITTRACK: [[1, 1, 16, 16], [1, 2, 16, 16], [1, 2, 16, 16]],
}


def load_tracker(settings: Settings) -> tuple[Tracker, Looks]:
    def present(*files: Weights) -> bool:
        return all((settings.models / each.name).exists() for each in files)

    kind, aerial = settings.tracker.kind, KINDS[settings.subject.label].aerial
    if kind == "auto" and settings.tracker.preset != "default":
        kind = "dsst"  # the presets' own CTA
    if kind == "auto":
        kind = (
            "nanotrack" if present(BACKBONE, HEAD) else "vittrack" if present(VITTRACK) else "dsst"
        )
    if kind == "nanotrack":
        backbone = load_network(settings, BACKBONE)
        heads = {cells: load_network(settings, HEAD, cells) for cells in SEARCH_CELLS}
        # An aircraft's box is mostly background, which a correlation filter would stay with.
        nanotrack = NanoTrack(backbone, heads)
        return nanotrack if aerial else Steadied(nanotrack), Looks(backbone)
    if kind == "own":
        if not OWN.tracker:
            raise UserError("tracker.kind=own needs skytrack.api.add_tracker: see docs/api.md")
        return OWN.tracker(), Looks(load_network(settings, BACKBONE) if present(BACKBONE) else None)
    if kind == "vittrack":
        return VitTrack(load_network(settings, VITTRACK)), Looks(None)
    if kind == "patch_colour":
        return PatchColour(), Looks(None)
    # An aircraft's size comes from the shipped detector. On the ground there may be none.
    bare = settings.tracker.preset != "default" or aerial
    return Dsst() if bare else Fitted(Dsst()), Looks(None)


def load_network(settings: Settings, weights: Weights, cells: int = 15) -> Network:
    """`cells` is the side of the answer that NanoTrack's head is to give."""
    path = settings.models / weights.name
    if not path.exists():
        raise UserError(f"this tracker needs {path}; `skytrack models pull` gets it")
    model, _ = read_onnx(path)
    shapes = [[d.dim_value for d in end.type.tensor_type.shape.dim] for end in model.graph.output]
    if shapes != OUTPUT_SHAPES[weights]:
        raise UserError(f"{path} is another model: its outputs are shaped {shapes}")
    if weights == BACKBONE:
        # It is declared for one search picture, and also serves templates and batches of looks.
        # In a reshape, 0 means "as it comes".
        _reshape(model, lambda shape: [0, *shape[1:]])
    elif weights == HEAD:
        _reshape(model, lambda shape: [{15: cells, 16: cells + 1}.get(n, n) for n in shape])
    return as_network(model, settings)


def as_network(model: onnx.ModelProto, settings: Settings) -> Network:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.detector.threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [end.name for end in session.get_inputs()]

    def run(*inputs: Floats) -> list[Floats]:
        return list(session.run(None, dict(zip(names, inputs, strict=True))))

    return run


def _reshape(model: onnx.ModelProto, changed: Callable[[list[int]], list[int]]) -> None:
    """Frees the sizes of inputs and outputs, and changes those that the export wrote within."""
    for end in (*model.graph.input, *model.graph.output):
        for axis, free in zip(end.type.tensor_type.shape.dim, "n hw", strict=True):
            if free != " ":
                axis.dim_param = end.name + free
    targets = {node.input[1] for node in model.graph.node if node.op_type == "Reshape"}
    for tensor in model.graph.initializer:
        if tensor.name in targets:
            shape = np.array(changed(onnx.numpy_helper.to_array(tensor).tolist()))
            tensor.CopyFrom(onnx.numpy_helper.from_array(shape, tensor.name))
