"""Which networks find objects, and what runs them."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from skytrack.settings.section import Section, UserPath


class DetectorSettings(Section):
    runtime: Literal["cpu", "cuda", "tensorrt", "openvino", "dpu", "rknn"] = "cpu"
    """What runs the detector."""
    model: tuple[UserPath, ...] = ()
    """Your own model's file, or a list of them, to use instead of the stock ones."""
    python: UserPath | None = None
    """The Python that has the accelerator's runtime, if skytrack's own has not."""
    server: str | None = Field(None, pattern=r"^tcp://.+:\d+$")
    """tcp://HOST:PORT of a `skytrack serve`, to detect there instead of on board."""
    key: UserPath | None = None
    """That server's aircraft.key."""
    threads: int = Field(1, ge=1, le=64)
    """Threads for each network."""
    delay_s: float = Field(0.0, ge=0, le=2)
    """How late `track` and lockstep `sim` deliver a detection, to mimic a slower board."""

    @field_validator("model", mode="before")
    @classmethod
    def _listed(cls, model: Any) -> Any:
        return model if isinstance(model, list | tuple) else [model] if model else []

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.runtime in ("dpu", "rknn") and not self.model:
            raise ValueError(
                f"the runtime {self.runtime} needs detector.model: see `skytrack export`"
            )
        if self.server and not self.key:
            raise ValueError("detector.server needs detector.key, which `skytrack serve` makes")
        if self.server and (self.model or self.runtime != "cpu"):
            raise ValueError("with detector.server, set the model and the runtime on the server")
        return self
