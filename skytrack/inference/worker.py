"""Runs one network on a vendor's runtime, in a process that may abort without harm.

This file imports nothing of skytrack and runs on Python 3.10, because those runtimes come only for
a board's own Python. The parent writes one JSON line for each request, and gets one back. Tensors
lie in shared memory, which has two slots, so that the parent fills one while the other runs.
"""

import json
import mmap
import os
import socket
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SLOT_BYTES = 1 << 28  # only the pages that are touched take memory
OUTPUTS_AT = SLOT_BYTES * 3 // 4

PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
    "openvino": ["OpenVINOExecutionProvider"],
}
_TYPES = {"tensor(float)": "float32", "tensor(float16)": "float16", "tensor(uint8)": "uint8"}


class RefusedError(Exception):
    """The runtime cannot take this model."""


class Runtime:
    shape: list[int]  # of the input, with 0 for an axis of any length
    dtype: str
    scale = 1.0  # the real value of one step of the input
    names: list[str]  # of the outputs; empty where the runtime keeps none
    scales: list[float]  # of the outputs; empty where they are real numbers

    def run(self, image: NDArray[Any]) -> list[NDArray[Any]]:
        raise NotImplementedError


class Onnx(Runtime):
    def __init__(self, model: str | bytes, runtime: str, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4 if runtime == "cpu" else 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        wanted, present = PROVIDERS[runtime], onnxruntime.get_available_providers()
        if wanted[0] not in present:
            raise RefusedError(
                f"the onnxruntime of {sys.executable} has no {wanted[0]}, only {', '.join(present)}"
            )
        # Building a TensorRT engine takes minutes, so it is kept for the next start.
        cache = Path("~/.cache/skytrack/tensorrt").expanduser()
        fast = {
            "trt_fp16_enable": True,
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(cache),
        }
        if runtime == "tensorrt":
            cache.mkdir(parents=True, exist_ok=True)
        # Left to itself, OpenVINO's provider takes the CPU even where there is a GPU.
        own = {"tensorrt": fast, "openvino": {"device_type": "AUTO"}}.get(runtime, {})
        providers = [(wanted[0], own), *wanted[1:]]
        self._session = onnxruntime.InferenceSession(
            model, options, providers, enable_fallback=False
        )
        if wanted[0] not in self._session.get_providers():
            raise RefusedError(
                f"{wanted[0]} did not start: its libraries or its device are missing"
            )
        image, *self._rest = self._session.get_inputs()
        if (
            len(image.shape) != 4
            or image.type not in _TYPES
            or any(i.name != "pixel_mask" for i in self._rest)
        ):
            inputs = ", ".join(f"{i.name} {i.type} {i.shape}" for i in (image, *self._rest))
            raise RefusedError(f"it does not take one picture, but {inputs}")
        self._name, self.dtype = image.name, _TYPES[image.type]
        self.shape = [axis if isinstance(axis, int) else 0 for axis in image.shape]
        self.names, self.scales = [output.name for output in self._session.get_outputs()], []

    def run(self, image: NDArray[Any]) -> list[NDArray[Any]]:
        feed = {self._name: image}
        for mask in self._rest:
            sides = zip(mask.shape, (1, *image.shape[2:]), strict=True)
            feed[mask.name] = np.ones(
                [own if isinstance(own, int) else side for own, side in sides], np.int64
            )
        return list(self._session.run(None, feed))


class Dpu(Runtime):
    """VART itself compares the model's fingerprint with the DPU's, and aborts if they differ."""

    def __init__(self, model: str) -> None:
        os.environ["XLNX_ENABLE_FINGERPRINT_CHECK"] = "1"
        import vart
        import xir

        self._graph = xir.Graph.deserialize(model)  # the runner does not keep it alive
        root = self._graph.get_root_subgraph()
        parts = [] if root.is_leaf else root.toposort_child_subgraph()
        ours = [p for p in parts if p.has_attr("device") and p.get_attr("device").upper() == "DPU"]
        if len(ours) != 1:
            raise RefusedError(f"it has {len(ours)} DPU subgraphs, and must be compiled into one")
        self._runner = vart.Runner.create_runner(ours[0], "run")
        image, outputs = self._runner.get_input_tensors()[0], self._runner.get_output_tensors()
        self.shape, self.dtype, self.names = list(image.dims), "int8", []
        ends = *ours[0].get_input_tensors(), *ours[0].get_output_tensors()
        steps = {tensor.name: 2.0 ** -tensor.get_attr("fix_point") for tensor in ends}
        self.scale, *self.scales = (steps[tensor.name] for tensor in (image, *outputs))
        self._outputs = [np.empty(tuple(output.dims), np.int8) for output in outputs]

    def run(self, image: NDArray[Any]) -> list[NDArray[Any]]:
        if status := self._runner.wait(self._runner.execute_async([image], self._outputs)):
            raise RefusedError(f"the DPU ended a job with status {status}")
        return [np.moveaxis(output, -1, 1) for output in self._outputs]


class Rknn(Runtime):
    """Takes levels as they are: the converter has put mean and spread into the model."""

    def __init__(self, model: str) -> None:
        from rknnlite.api import RKNNLite

        self._npu = RKNNLite()
        if self._npu.load_rknn(model) or self._npu.init_runtime():
            raise RefusedError("RKNN could not start it: is it for this chip?")
        self.shape, self.dtype, self.names, self.scales = [1, 0, 0, 3], "uint8", [], []

    def run(self, image: NDArray[Any]) -> list[NDArray[Any]]:
        outputs = self._npu.inference(inputs=[image], data_format=["nhwc"])
        if outputs is None:
            raise RefusedError(f"RKNN refused a picture shaped {image.shape}")
        return list(outputs)


def sized(shape: list[int], size: tuple[int, int]) -> tuple[int, ...]:
    """An input's shape for a picture of `size` (width, height), where its axes are free."""
    free = (1, size[1], size[0], 3) if shape[3] in (3, 4) else (1, 3, size[1], size[0])
    return tuple(own or other for own, other in zip(shape, free, strict=True))


def serve(link: socket.socket, memory: mmap.mmap) -> None:
    requests = link.makefile("rb")
    job = json.loads(requests.readline())
    if job["runtime"] in PROVIDERS:
        runtime: Runtime = Onnx(job["model"], job["runtime"], job["threads"])
    else:
        runtime = {"dpu": Dpu, "rknn": Rknn}[job["runtime"]](job["model"])
    shape = sized(runtime.shape, job["size"])
    # The first run is where engines get built and fingerprints get checked.
    runtime.run(np.zeros(shape, runtime.dtype))
    ready = {name: getattr(runtime, name) for name in ("dtype", "scale", "names", "scales")}
    link.sendall(json.dumps({"shape": shape, **ready}).encode() + b"\n")
    for request in requests:
        os.ftruncate(2, 0)  # the log is kept only to explain a death
        slot = int(request) * SLOT_BYTES
        at, tensors = slot + OUTPUTS_AT, []
        for output in runtime.run(np.ndarray(shape, runtime.dtype, memory, slot)):
            # Keeping the runtime's order of axes in memory makes this a plain copy.
            np.ndarray(output.shape, output.dtype, memory, at, output.strides)[...] = output
            tensors.append((output.shape, output.dtype.str, at, output.strides))
            at += -(-output.nbytes // 64) * 64
        link.sendall(json.dumps(tensors).encode() + b"\n")


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=int(sys.argv[1])), mmap.mmap(int(sys.argv[2]), 0))
    except RefusedError as refusal:
        sys.exit(f"\n{refusal}")
    except ImportError as error:
        sys.exit(
            f"\n{sys.executable} lacks the runtime ({error}): set detector.python to one with it"
        )
