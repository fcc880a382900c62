"""The terms in which a flavour lists the autopilot's settings on which our safety rests."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from skytrack.messages.flight import Finding

LOSS_TIMEOUT_S = 0.5
FENCE_GAP_M = 10.0  # the autopilot's fence lies this far beyond ours when we set it

# A test of a value, and the value that mends a wrong one.
Variant = tuple[Callable[[float], bool], Callable[[float], float]]


@dataclass(frozen=True, slots=True)
class Requirement:
    check: str
    variants: Mapping[str, Variant]  # one for each name that the parameter has had
    reason: str

    def name_in(self, values: Mapping[str, float]) -> str | None:
        return next((name for name in self.variants if name in values), None)

    def mended(self, values: Mapping[str, float]) -> dict[str, float]:
        """The change that it needs, if any."""
        if not (name := self.name_in(values)):
            return {}
        is_right, mend = self.variants[name]
        return {} if is_right(values[name]) else {name: mend(values[name])}

    def finding(self, values: Mapping[str, float]) -> Finding:
        if not (name := self.name_in(values)):
            names = " or ".join(self.variants)
            remedy = "Check the link, and use a supported version of the autopilot."
            return Finding(self.check, "blocks", f"{names} could not be read", remedy)
        detail = f"{name} is {values[name]:g}"
        if not (change := self.mended(values)):
            return Finding(self.check, "ok", detail)
        remedy = f"Set it to {change[name]:g}, or run `skytrack check --fix` on the ground."
        return Finding(self.check, "blocks", f"{detail}: {self.reason}", remedy)


def one_of(*values: float) -> Variant:
    """The first is the one that we set."""
    return (lambda value: value in values), (lambda _: values[0])


def within(low: float, high: float, chosen: float) -> Variant:
    return (lambda value: low <= value <= high), (lambda _: chosen)


def bit(mask: int, wanted: bool) -> Variant:
    return (lambda value: bool(int(value) & mask) == wanted), (lambda value: int(value) ^ mask)


def beyond(limit_m: float) -> Variant:
    return within(limit_m, float("inf"), limit_m + FENCE_GAP_M)


LOSS_TIMEOUT = within(0.1, LOSS_TIMEOUT_S, LOSS_TIMEOUT_S)
FLIES_ON = "the aircraft would fly on for too long if skytrack stopped"
UNFENCED = "the autopilot needs a fence of its own, outside ours"
RC_IGNORED = "losing the transmitter would not end the flight safely"
FLAT = "a flat battery would not end the flight"
