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
        return self
