"""What a page may send."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.messages.flight import Level, StationName

Pixel = Annotated[float, Field(ge=-100_000, le=100_000)]
Stick = Annotated[float, Field(ge=-1, le=1)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Ping(_Request):
    type: Literal["ping"]
    sent_ms: float


class Offer(_Request):
    type: Literal["offer"]
    sdp: str


class PlainRequest(_Request):
    type: Literal["stop", "clear", "release"]


class Go(_Request):
    type: Literal["go"]
    hold: str  # names the hold that the operator saw


class Select(_Request):
    type: Literal["select"]
    frame: int = Field(ge=0)
    box: tuple[Pixel, Pixel, Pixel, Pixel] | None = None
    point: tuple[Pixel, Pixel] | None = None
    candidate: int | None = None

    def upright_box(self) -> Box | None:
        """The box, whichever corner the drag began at."""
        if not self.box:
            return None
        x, y, w, h = self.box
        return Box(min(x, x + w), min(y, y + h), abs(w), abs(h))


class AdjustRequest(_Request):
    type: Literal["adjust"]
    level: Level | None = None
    station: StationName | None = None
    distance_m: float | None = Field(None, ge=4, le=200)


class Record(_Request):
    type: Literal["record"]
    on: bool


class PilotRequest(_Request):
    type: Literal["take_off", "land", "take_over"]


class Engage(_Request):
    type: Literal["engage"]
    hold: str


class Steer(_Request):
    type: Literal["sticks"]
    sticks: tuple[Stick, Stick, Stick, Stick]  # right, forward, up, clockwise


ConsoleRequest = PlainRequest | Go | Select | AdjustRequest | Record | PilotRequest | Engage | Steer
_REQUEST: TypeAdapter[Ping | Offer | ConsoleRequest] = TypeAdapter(
    Annotated[Ping | Offer | ConsoleRequest, Field(discriminator="type")]
)


def parse(text: str | bytes) -> Ping | Offer | ConsoleRequest:
    try:
        return _REQUEST.validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        where = problem["loc"][1] if len(problem["loc"]) > 1 else "request"
        raise UserError(f"{where}: {problem['msg']}"[:200]) from error
