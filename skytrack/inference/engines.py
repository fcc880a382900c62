"""The two places where a network can run: in this process, or in a worker."""

import json
import mmap
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from onnxruntime.capi import onnxruntime_pybind11_state as native

from skytrack.errors import UserError
from skytrack.inference import worker
from skytrack.settings.detector import DetectorSettings
from skytrack.vision.detection.decoding.boxes import InputSize, OutputTensor, Tensor

LOAD_TIMEOUT_S = 900.0  # TensorRT builds its engine at the first start
RUN_TIMEOUT_S = 2.0
RESTART_AFTER_S = 1.0

_ONNX_ERRORS = (
    worker.RefusedError,
    native.Fail,
    native.InvalidArgument,
    native.InvalidGraph,
    native.NotImplemented,
    native.RuntimeException,
)


class DetectorError(UserError):
    """The detector cannot answer now. It mends itself if it can, so it may be asked again."""


class TensorSpec(NamedTuple):
    """A network's input and outputs, as `worker.Runtime` describes them."""

    shape: list[int]
    dtype: str
    scale: float
    names: list[str]
    scales: list[float]


class Engine(Protocol):
    port: TensorSpec

    def buffer(self, size: InputSize) -> Tensor:
        """The input for the next `start`. It may be filled while the last one runs."""

    def start(self) -> None: ...

    def finish(self) -> list[OutputTensor]:
        """They stay valid until the second `start` from now."""


class InProcess:
    def __init__(self, path: Path, threads: int, changed: bytes | None = None) -> None:
        self._path = path
        try:
            self._runtime = runtime = worker.Onnx(changed or str(path), "cpu", threads)
        except _ONNX_ERRORS as error:
            raise UserError(f"{path} cannot be run: {error}") from error
        self.port = TensorSpec(runtime.shape, runtime.dtype, 1.0, runtime.names, [])

    def buffer(self, size: InputSize) -> Tensor:
        self._input = np.empty(worker.sized(self.port.shape, size), self.port.dtype)
        return self._input

    def start(self) -> None:
        try:
            self._outputs = self._runtime.run(self._input)
        except _ONNX_ERRORS as error:
            raise DetectorError(f"{self._path} cannot be run: {error}") from error

    def finish(self) -> list[OutputTensor]:
        return [OutputTensor(values) for values in self._outputs]


class _Child:
    """One life of a worker. Raises `DetectorError` with the cause when that is over."""

    def __init__(self, python: Path | None, memory_fd: int, job: dict[str, Any]) -> None:
        self._title = f"the {job['runtime']} runtime failed on {Path(job['model']).name}"
        self._link, far_end = socket.socketpair()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        shared = far_end.fileno(), memory_fd
        command = [python or sys.executable, worker.__file__, *map(str, shared)]
        with far_end:
            try:
                # In a session of its own, Ctrl-C does not end it before the service has stopped.
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=self._log,
                    stderr=self._log,
                    pass_fds=shared,
                    start_new_session=True,
                )
            except OSError as error:
                raise DetectorError(f"detector.python: {python}: {error.strerror}") from error
        weakref.finalize(self, _end, self._process, self._link, self._log)
        self._replies = self._link.makefile("rb")
        self.send(job)

    def send(self, message: Any) -> None:
        try:
            self._link.sendall(json.dumps(message).encode() + b"\n")
        except ConnectionError as error:
            raise self._death() from error

    def has_replied(self, within_s: float = 0) -> bool:
        return bool(select.select([self._link], [], [], within_s)[0])

    def receive(self, within_s: float) -> Any:
        if not self.has_replied(within_s):
            self._process.kill()
            raise DetectorError(f"{self._title}: it gave no answer in {within_s:g} s")
        try:
            return json.loads(self._replies.readline())
        except (ConnectionError, ValueError) as error:
            raise self._death() from error

    def _death(self) -> DetectorError:
        try:
            status = self._process.wait(RUN_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            status = 1
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").splitlines()
        # Python indents its tracebacks, and VART's logger marks its stack traces with stars.
        said = [
            line
            for line in lines
            if line.strip() and not line.startswith((" ", "*", "Traceback", "WARNING: Logging"))
        ][-2:]
        if status < 0:
            said.append(f"ended by {signal.Signals(-status).name}")
        return DetectorError(f"{self._title}: {'; '.join(said) or f'exit status {status}'}")


def _end(process: subprocess.Popen[bytes], *files: Any) -> None:
    process.kill()
    for file in files:
        file.close()


class InWorker:
    """Its input has one size. After a failure it starts another worker, and never waits for it."""

    def __init__(self, path: Path, size: InputSize, settings: DetectorSettings) -> None:
        self._python, self._fd = settings.python, os.memfd_create("skytrack-tensors")
        weakref.finalize(self, os.close, self._fd)
        os.ftruncate(self._fd, 2 * worker.SLOT_BYTES)
        self._memory = mmap.mmap(self._fd, 0)
        self._job = {
            "runtime": settings.runtime,
            "model": str(path),
            "threads": settings.threads,
            "size": size,
        }
        self._child: _Child | None = _Child(self._python, self._fd, self._job)
        self.port = TensorSpec(**self._child.receive(LOAD_TIMEOUT_S))
        self._inputs: list[Tensor] = [
            np.ndarray(self.port.shape, self.port.dtype, self._memory, slot * worker.SLOT_BYTES)
            for slot in (0, 1)
        ]
        self._slot, self._failure, self._restart_at_s = 0, "", 0.0

    def buffer(self, size: InputSize) -> Tensor:
        return self._inputs[self._slot]

    def start(self) -> None:
        if self._failure:
            self._recover()
        assert self._child
        try:
            self._child.send(self._slot)
        except DetectorError as error:
            raise self._failed(error) from None
        self._slot = 1 - self._slot

    def finish(self) -> list[OutputTensor]:
        assert self._child
        try:
            tensors = self._child.receive(RUN_TIMEOUT_S)
        except DetectorError as error:
            raise self._failed(error) from None
        scales = self.port.scales or [1.0] * len(tensors)
        return [
            OutputTensor(np.ndarray(shape, dtype, self._memory, at, strides), scale)
            for (shape, dtype, at, strides), scale in zip(tensors, scales, strict=True)
        ]

    def _recover(self) -> None:
        try:
            if not self._child and time.monotonic() >= self._restart_at_s:
                self._child = _Child(self._python, self._fd, self._job)
            if self._child and self._child.has_replied():
                self._child.receive(0)
                self._failure = ""
                return
        except DetectorError as error:
            self._failed(error)
        raise DetectorError(self._failure)

    def _failed(self, error: DetectorError) -> DetectorError:
        self._child, self._failure = None, str(error)
        self._restart_at_s = time.monotonic() + RESTART_AFTER_S
        return error
