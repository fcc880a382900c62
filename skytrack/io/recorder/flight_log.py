"""The flight log's format, and its reader.

A log is MCAP. Its `skytrack` metadata holds the format's number, the program's version and the
settings. The topic `/step` holds each call of `Follower.step` as JSON, numbered from 0.
"""

import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcap.exceptions import McapError
from mcap.records import McapRecord, Message, Metadata
from mcap.stream_reader import StreamReader
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from zstandard import ZstdError

from skytrack.errors import UserError
from skytrack.io.camera.sources import redacted
from skytrack.messages.flight import Decision, Inputs
from skytrack.settings import Settings
from skytrack.settings.documents import known_keys, merged, parse_assignment, validated

FORMAT = 1
DAMAGE = (McapError, ZstdError, struct.error, ValueError, MemoryError, OverflowError)


@with_config(ConfigDict(ser_json_inf_nan="strings"))
@dataclass(frozen=True, slots=True)
class Step:
    now_s: float
    inputs: Inputs
    decision: Decision


STEP = TypeAdapter(Step)


def encoded(step: Step) -> bytes:
    # The fallback is for numpy's scalars.
    return STEP.dump_json(step, warnings=False, fallback=lambda value: value.tolist())


def description(settings: Settings) -> dict[str, str]:
    document = settings.model_dump(mode="json", by_alias=True)
    document["camera"]["source"] = redacted(settings.camera.source)
    return {"format": str(FORMAT), "version": version("skytrack"), "settings": json.dumps(document)}


class FlightLog:
    """Iterating gives the steps, as far as the file is sound."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.closed_cleanly = False  # these two are known once every step has been read
        self.missing_steps = 0
        # The metadata follows the header.
        records = [record for _, record in zip(range(2), self._records(), strict=False)]
        about = records[-1] if records else None
        if not (isinstance(about, Metadata) and about.name == "skytrack"):
            raise UserError(f"{path} is not a skytrack flight log")
        try:
            self.version: str = about.metadata["version"]
            if int(about.metadata["format"]) > FORMAT:
                raise UserError(f"{path} needs skytrack {self.version} or newer")
            self._settings = _still_known(json.loads(about.metadata["settings"]))
        except (KeyError, ValueError) as error:
            raise UserError(f"{path} is damaged: its settings cannot be read") from error

    def settings(self, assignments: Iterable[str] = ()) -> Settings:
        """As they were in flight, then changed by `key=value` assignments."""
        layers = [self._settings, *map(parse_assignment, assignments)]
        return validated(Settings, merged(layers), "settings")

    def __iter__(self) -> Iterator[Step]:
        count = 0
        for record in self._records():
            if isinstance(record, Message):
                count += 1
                self.missing_steps = record.sequence + 1 - count
                try:
                    yield STEP.validate_json(record.data)
                except ValidationError as error:
                    problem = error.errors()[0]
                    raise UserError(
                        f"{self.path}: cannot read step {record.sequence}: "
                        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
                    ) from error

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
