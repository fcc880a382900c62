"""The autopilot's settings on which our safety rests, as a table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from skytrack.messages.flight import Finding
from skytrack.settings.flight import LimitSettings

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


def _one_of(*values: float) -> Variant:
    """The first is the one that we set."""
    return (lambda value: value in values), (lambda _: values[0])


def _between(low: float, high: float, chosen: float) -> Variant:
    return (lambda value: low <= value <= high), (lambda _: chosen)


def _bit(mask: int, wanted: bool) -> Variant:
    return (lambda value: bool(int(value) & mask) == wanted), (lambda value: int(value) ^ mask)


def _beyond(limit_m: float) -> Variant:
    return _between(limit_m, float("inf"), limit_m + FENCE_GAP_M)


def requirements(kind: str, limits: LimitSettings) -> tuple[Requirement, ...]:
    timeout = _between(0.1, LOSS_TIMEOUT_S, LOSS_TIMEOUT_S)
    flies_on = "the aircraft would fly on for too long if skytrack stopped"
    unfenced = "the autopilot needs a fence of its own, outside ours"
    rc_ignored = "losing the transmitter would not end the flight safely"
    flat = "a flat battery would not end the flight"
    if kind == "px4":
        return (
            Requirement(
                "RC override",
                {"COM_RC_OVERRIDE": _bit(2, True), "MAN_OVERRIDE_SPD": _between(0, 100, 1)},
                "the sticks would do nothing in Offboard",
            ),
            Requirement(
                "RC input",
                {"COM_RC_IN_MODE": (lambda v: v != 4, lambda _: 3)},
                "the sticks are off",
            ),
            Requirement("stream-loss timeout", {"COM_OF_LOSS_T": timeout}, flies_on),
            Requirement(
                "stream-loss action",
                {"COM_OBL_RC_ACT": _one_of(5, 0, 3, 4)},
                "the aircraft would not brake if skytrack stopped",
            ),
            Requirement("RC loss in Offboard", {"COM_RCL_EXCEPT": _bit(4, False)}, rc_ignored),
            Requirement("RC-loss action", {"NAV_RCL_ACT": _one_of(2, 1, 3)}, rc_ignored),
            Requirement("battery failsafe", {"COM_LOW_BAT_ACT": _one_of(3, 2)}, flat),
            Requirement("fence action", {"GF_ACTION": _one_of(2, 3, 5)}, unfenced),
            Requirement("fence radius", {"GF_MAX_HOR_DIST": _beyond(limits.fence_m)}, unfenced),
            Requirement("fence height", {"GF_MAX_VER_DIST": _beyond(limits.ceiling_m)}, unfenced),
            Requirement(
                "tilt limit",
                {"MPC_TILTMAX_AIR": _between(20, 90, 45)},
                "the aircraft could not brake in a wind",
            ),
        )
    return (
        Requirement("stream-loss timeout", {"GUID_TIMEOUT": timeout}, flies_on),
        Requirement("RC loss in GUIDED", {"FS_OPTIONS": _bit(4, False)}, rc_ignored),
        Requirement("RC-loss action", {"FS_THR_ENABLE": _between(1, 7, 1)}, rc_ignored),
        Requirement("battery failsafe", {"BATT_FS_LOW_ACT": _one_of(2, 1, 3, 4, 6, 7)}, flat),
        Requirement("fence", {"FENCE_ENABLE": _one_of(1)}, unfenced),
        Requirement("fence action", {"FENCE_ACTION": _between(1, 5, 1)}, unfenced),
        Requirement("fence radius", {"FENCE_RADIUS": _beyond(limits.fence_m)}, unfenced),
        Requirement("fence height", {"FENCE_ALT_MAX": _beyond(limits.ceiling_m)}, unfenced),
        Requirement(
            "braking",
            {"WPNAV_ACCEL": _between(200, 1000, 250), "WP_ACC": _between(2, 10, 2.5)},
            "the aircraft would brake too gently",
        ),
    )


def names(kind: str) -> list[str]:
    return [name for each in requirements(kind, LimitSettings()) for name in each.variants]


def fixes(kind: str, values: Mapping[str, float], limits: LimitSettings) -> dict[str, float]:
    """The parameters to write."""
    changes: dict[str, float] = {}
    for requirement in requirements(kind, limits):
        changes |= requirement.mended(values)
    return changes
