"""The keys and messages that aircraft and server share.

A request is a `Question` followed by one JPEG for each of its views. The reply is an `Answer`.
"""

import os
from pathlib import Path
from typing import Annotated, Literal

import zmq
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from zmq.utils import z85

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.subjects import Label

MAX_MESSAGE_BYTES = 16_000_000
SERVER_KEY, AIRCRAFT_KEY = "server.key", "aircraft.key"

_Key = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class _Message(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    format: Literal[1] = 1


class RemoteWindow(_Message):
    aerial: bool
    zoom: float = Field(gt=0, le=16)  # still to apply: enlarging is left to the server


class RemoteRequest(_Message):
    number: int
    views: list[RemoteWindow] = Field(max_length=256)


class RemoteReply(_Message):
    number: int
    labels: frozenset[Label]
    found: list[list[tuple[Box, Label, float]]] = []  # for each view, in its pixels
    problem: str = ""


class Keys(_Message):
    """One end's pair, and the only peer that it talks to."""

    public: _Key
    secret: _Key
    peer: _Key

    def secure(self, socket: zmq.Socket[bytes]) -> None:
        socket.curve_publickey, socket.curve_secretkey = map(
            bytes.fromhex, (self.public, self.secret)
        )
        socket.linger, socket.maxmsgsize = 0, MAX_MESSAGE_BYTES


def read_keys(path: Path) -> Keys:
    try:
        return Keys.model_validate_json(path.read_bytes())
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        raise UserError(f"{path} is not a key file from `skytrack serve`") from error


def server_keys(folder: Path) -> Keys:
    """Makes both ends' files at the first call. Only their owner can read them."""
    if not (folder / SERVER_KEY).exists():
        if (folder / AIRCRAFT_KEY).exists():
            raise UserError(f"{folder} has {AIRCRAFT_KEY} but no {SERVER_KEY}: name a new folder")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        server, aircraft = ([z85.decode(key).hex() for key in zmq.curve_keypair()] for _ in "sa")
        for name, own, other in ((AIRCRAFT_KEY, aircraft, server), (SERVER_KEY, server, aircraft)):
            with os.fdopen(os.open(folder / name, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(Keys(public=own[0], secret=own[1], peer=other[0]).model_dump_json())
    return read_keys(folder / SERVER_KEY)
