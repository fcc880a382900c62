"""The flight log's format, and its reader.

A log is MCAP. Its `skytrack` metadata holds the format's number, the program's version and the
settings. The topic `/step` holds each call of `Follower.step` as JSON, numbered from 0.
`/clock` ties the steps' monotonic time to UTC, where the autopilot knows that.
"""

import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcap.exceptions import McapError
from mcap.records import Channel, McapRecord, Message, Metadata
from mcap.stream_reader import StreamReader
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from zstandard import ZstdError

from skytrack.errors import UserError
from skytrack.io.camera.sources import redacted
from skytrack.io.recorder.migrations import upgraded
from skytrack.messages.flight import Decision, Inputs
from skytrack.settings import Settings
from skytrack.settings.documents import known_keys, merged, parse_assignment, validated

FORMAT = 2
DAMAGE = (McapError, ZstdError, struct.error, ValueError, MemoryError, OverflowError)


@with_config(ConfigDict(ser_json_inf_nan="strings"))
@dataclass(frozen=True, slots=True)
class Step:
    now_s: float
    inputs: Inputs
    decision: Decision


@dataclass(frozen=True, slots=True)
class UtcStamp:
    now_s: float
    unix_s: float


STEP, CLOCK = TypeAdapter(Step), TypeAdapter(UtcStamp)
TOPICS: dict[str, TypeAdapter[Any]] = {"/step": STEP, "/clock": CLOCK}


def encoded(topic: str, value: Step | UtcStamp) -> bytes:
    # The fallback is for numpy's scalars.
    return TOPICS[topic].dump_json(value, warnings=False, fallback=lambda value: value.tolist())


def description(settings: Settings) -> dict[str, str]:
    document = settings.model_dump(mode="json", by_alias=True)
    document["camera"]["source"] = redacted(settings.camera.source)
    return {"format": str(FORMAT), "version": version("skytrack"), "settings": json.dumps(document)}


class FlightLog:
    """Iterating gives the steps, as far as the file is sound."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.closed_cleanly = False  # these three are known once every step has been read
        self.missing_steps = 0
        self.epoch_s = 0.0  # added to a step's time, gives Unix time
        # The metadata follows the header.
        records = [record for _, record in zip(range(2), self._records(), strict=False)]
        about = records[-1] if records else None
        if not (isinstance(about, Metadata) and about.name == "skytrack"):
            raise UserError(f"{path} is not a skytrack flight log")
        try:
            self.version: str = about.metadata["version"]
            self._format = int(about.metadata["format"])
            if self._format > FORMAT:
                raise UserError(f"{path} needs skytrack {self.version} or newer")
            self._settings = _still_known(json.loads(about.metadata["settings"]))
        except (KeyError, ValueError) as error:
            raise UserError(f"{path} is damaged: its settings cannot be read") from error

    def settings(self, assignments: Iterable[str] = ()) -> Settings:
        """As they were in flight, then changed by `key=value` assignments."""
        layers = [self._settings, *map(parse_assignment, assignments)]
        return validated(Settings, merged(layers), "settings")

    def __iter__(self) -> Iterator[Step]:
        count, topics, by_gps = 0, {}, False
        for record in self._records():
            if isinstance(record, Channel):
                topics[record.id] = record.topic
            if not isinstance(record, Message) or topics.get(record.channel_id) not in TOPICS:
                continue
            try:
                topic = topics[record.channel_id]
                value = TOPICS[topic].validate_json(upgraded(self._format, topic, record.data))
            except ValidationError as error:
                problem = error.errors()[0]
                where = ".".join(map(str, problem["loc"]))
                raise UserError(f"{self.path}: step {count}: {where}: {problem['msg']}") from error
            if isinstance(value, UtcStamp):
                self.epoch_s, by_gps = value.unix_s - value.now_s, True
                continue
            count += 1
            self.missing_steps = record.sequence + 1 - count
            if not by_gps:
                self.epoch_s = record.log_time / 1e9 - value.now_s
            yield value

    def caveats(self) -> Iterator[str]:
        """What a reader should know, once every step has been read."""
        if not self.closed_cleanly:
            yield "the log was cut off or is still being written; it is read as far as it goes"
        if self.missing_steps:
            yield f"{self.missing_steps} steps were dropped in flight, because the disk stalled"
        if self.version != version("skytrack"):
            yield f"the log was recorded by skytrack {self.version}, which may decide differently"

    def _records(self) -> Iterator[McapRecord]:
        try:
            with self.path.open("rb") as file:
                yield from StreamReader(file, validate_crcs=True, record_size_limit=1 << 28).records
            self.closed_cleanly = True
        except DAMAGE:
            return
        except OSError as error:
            raise UserError(f"cannot read {self.path}: {error.strerror}") from error


def _still_known(document: dict[str, Any]) -> dict[str, Any]:
    """A setting that a later release has dropped must not lock its logs away."""
    known = set(known_keys(Settings))
    return {
        name: {key: value for key, value in section.items() if f"{name}.{key}" in known}
        if isinstance(section, dict)
        else section
        for name, section in document.items()
        if name in known
    }
