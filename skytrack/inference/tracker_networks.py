"""Loads the trackers' networks."""

from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime

from skytrack.errors import UserError
from skytrack.geometry import Floats
from skytrack.inference.model_file import read_onnx
from skytrack.inference.store import BACKBONE, HEAD, VITTRACK, Weights
from skytrack.settings import Settings
from skytrack.vision.trackers import RunNetwork

OUTPUT_SHAPES = {
    BACKBONE: [[1, 96, 16, 16]],
    HEAD: [[1, 2, 15, 15], [1, 4, 15, 15]],
    VITTRACK: [[1, 1, 16, 16], [1, 2, 16, 16], [1, 2, 16, 16]],
}


def load_network(settings: Settings, weights: Weights, cells: int = 15) -> RunNetwork:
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


def as_network(model: onnx.ModelProto, settings: Settings) -> RunNetwork:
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
