"""Writes the flight log."""

import errno
import json
import logging
import os
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Self

from mcap.writer import Writer

from skytrack.io.recorder import folder
from skytrack.io.recorder.flight_log import TOPICS, Step, UtcStamp, description, encoded
from skytrack.messages.flight import Decision, Inputs
from skytrack.settings import Settings

log = logging.getLogger(__name__)

FLUSH_S = 0.5
ROOM_CHECK_S = 10.0
QUEUE_STEPS = 3000  # half a minute of a stalled SD card
KIND = ("flight", ".mcap")


class Recorder:
    """Logs each step of the Follower.

    With a `path`, every step is written before `step` returns, and errors are raised. With None,
    as in flight, a thread writes the next log of `recorder.folder`: `step` never waits, and a
    failing disk only sets `problem`.
    """

    def __init__(self, path: Path | None, settings: Settings) -> None:
        self.path = path
        self.problem = ""
        self.dropped_steps = 0
        self._settings = settings
        self._queue: deque[tuple[str, int, Step | UtcStamp]] = deque()
        self._count = 0
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        # Viewers show dates. The wall clock may step in flight, so it is read once.
        self._epoch_s = 0.0 if path else time.time() - time.monotonic()

    def __enter__(self) -> Self:
        if self.path:
            self._open(self.path, "wb")
        else:
            self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread:
            self._closing.set()
            self._thread.join(1.0)
        else:
            self._close()

    def step(self, now_s: float, inputs: Inputs, decision: Decision) -> None:
        self.dropped_steps += not self._add("/step", self._count, Step(now_s, inputs, decision))
        self._count += 1

    def clock(self, now_s: float, unix_s: float) -> None:
        """Notes the time by GPS, which a board without a clock of its own does not know."""
        self._add("/clock", 0, UtcStamp(now_s, unix_s))

    def _add(self, topic: str, number: int, value: Step | UtcStamp) -> bool:
        if not self._thread:
            self._write(topic, number, value)
        elif self.problem or len(self._queue) >= QUEUE_STEPS:
            return False
        else:
            self._queue.append((topic, number, value))
        return True

    def _open(self, path: Path, mode: str) -> None:
        self._file = path.open(mode)
        self._writer = Writer(self._file)
        self._writer.start(library="skytrack")
        self._writer.add_metadata("skytrack", description(self._settings))
        self._channels = {}
        for topic, adapter in TOPICS.items():
            schema = json.dumps(_inlined(adapter.json_schema(mode="serialization"))).encode()
            schema_id = self._writer.register_schema(f"skytrack.{topic[1:]}", "jsonschema", schema)
            self._channels[topic] = self._writer.register_channel(topic, "json", schema_id)

    def _write(self, topic: str, number: int, value: Step | UtcStamp) -> None:
        time_ns, data = max(round((self._epoch_s + value.now_s) * 1e9), 0), encoded(topic, value)
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns, number)

    def _close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]

    def _run(self) -> None:
        try:
            self.path = folder.next_path(self._settings.recorder.folder, *KIND)
            self._open(self.path, "xb")
            try:
                self._keep_writing(self.path)
            finally:
                self._close()
        except OSError as error:
            self.problem = f"the flight log has stopped: {error.strerror}"
            log.warning("%s (%s)", self.problem, self._settings.recorder.folder)
            self._queue.clear()

    def _keep_writing(self, path: Path) -> None:
        checked_s, closing = -ROOM_CHECK_S, False
        while not closing:
            closing = self._closing.wait(FLUSH_S)
            while self._queue:
                self._write(*self._queue.popleft())
            self._writer.flush()  # type: ignore[no-untyped-call]
            os.fsync(self._file.fileno())
            if time.monotonic() - checked_s > ROOM_CHECK_S:
                checked_s = time.monotonic()
                # Someone may be moving logs off the aircraft meanwhile.
                with suppress(FileNotFoundError):
                    self._make_room(path)

    def _make_room(self, path: Path) -> None:
        excess = folder.used_bytes(path.parent, *KIND) - self._settings.recorder.logs_gb * 1e9
        for _, old in folder.numbered(path.parent, *KIND):
            if excess <= 0:
                break
            if old == path:
                raise OSError(errno.EDQUOT, "it has reached recorder.logs_gb")
            excess -= old.stat().st_size
            old.unlink()
        if folder.spare_bytes(path.parent) < 0:
            raise OSError(errno.ENOSPC, "the disk is full")


def _inlined(node: object, definitions: dict[str, object] | None = None) -> object:
    """The schema as Foxglove reads it: no references, no unions and one type for each array."""
    if not isinstance(node, dict):
        return node
    definitions = node.get("$defs", definitions)
    if "$ref" in node and definitions:
        return _inlined(definitions[node["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in node:
        return _inlined(node["anyOf"][0], definitions)
    if "prefixItems" in node:
        node = {"type": "array", "items": node["prefixItems"][0]}
    return {key: _inlined(value, definitions) for key, value in node.items() if key != "$defs"}
