"""Preflight of the link and the autopilot, and the parameters that `check --fix` writes."""

from collections.abc import Iterator, Mapping

from skytrack.io.vehicles.autopilots import BY_KIND
from skytrack.io.vehicles.mavlink.facts import AutopilotFacts
from skytrack.messages.flight import Finding, Telemetry
from skytrack.safety.preflight import judged
from skytrack.settings import Settings
from skytrack.settings.flight import LimitSettings, parse_address

LEAST_POSE_HZ = 15.0
LONGEST_ROUND_TRIP_S = 0.1
LEAST_BAUD = 115_200


def autopilot_findings(
    facts: AutopilotFacts, aircraft: Telemetry | None, settings: Settings, port_problem: str = ""
) -> Iterator[Finding]:
    if not facts.kind:
        yield _unheard(facts, settings, port_problem)
        return
    yield Finding("link", "ok", f"system {settings.link.system_id} on {settings.link.url}")
    yield _capacity(facts, settings)
    version = ".".join(map(str, facts.version)) if facts.version else "of unknown version"
    flavour = BY_KIND[facts.kind]
    oldest = flavour.oldest
    yield judged(
        "autopilot",
        facts.is_multicopter and (facts.version or (0, 0, 0)) >= oldest,
        f"{flavour.name} {version}{'' if facts.is_multicopter else ', not a multicopter'}",
        f"Use a multicopter with {flavour.name} {oldest[0]}.{oldest[1]} or newer.",
    )
    yield judged(
        "flight mode",
        facts.mode_reported,
        "reported" if facts.mode_reported else "not reported",
        flavour.mode_remedy,
    )
    for requirement in flavour.requirements(settings.limits):
        yield requirement.finding(facts.parameters)
    located = bool(aircraft and aircraft.position_valid)
    yield judged(
        "position",
        located,
        "valid, with a home" if located else "no valid estimate, or no home",
        "Wait under open sky for a satellite fix.",
    )
    heard = bool(aircraft and aircraft.rc_live)
    yield judged("RC", heard, "live" if heard else "no signal", "Switch the transmitter on.")


def _unheard(facts: AutopilotFacts, settings: Settings, port_problem: str) -> Finding:
    link = settings.link
    names = " or ".join(flavour.name for flavour in BY_KIND.values())
    detail = port_problem or f"no {names} with system id {link.system_id} on {link.url}"
    if facts.other_systems:
        heard = ", ".join(map(str, facts.other_systems))
        return Finding(
            "link", "blocks", detail, f"Heard system {heard}: set link.system_id if it is yours."
        )
    return Finding(
        "link", "blocks", detail, "Check link.url, the wiring and the autopilot's port settings."
    )


def _capacity(facts: AutopilotFacts, settings: Settings) -> Finding:
    scheme, _, baud = parse_address(settings.link.url)
    trip_s = facts.round_trip_s
    detail = f"attitude {facts.attitude_hz:.0f} Hz, position {facts.position_hz:.0f} Hz, "
    detail += "no clock sync" if trip_s is None else f"round trip {trip_s * 1000:.0f} ms"
    good = min(facts.attitude_hz, facts.position_hz) >= LEAST_POSE_HZ
    good = good and trip_s is not None and trip_s <= LONGEST_ROUND_TRIP_S
    if scheme == "serial":
        load = facts.bytes_per_s * 10 / baud  # a byte takes ten bits
        detail += f", {load:.0%} of {baud} baud"
        good = good and baud >= LEAST_BAUD and load < 0.9
    return judged("link capacity", good, detail, "Use a wired link of 921600 baud, or Ethernet.")


def parameter_names(kind: str) -> list[str]:
    return [name for each in BY_KIND[kind].requirements(LimitSettings()) for name in each.variants]


def fixes(kind: str, values: Mapping[str, float], limits: LimitSettings) -> dict[str, float]:
    """The parameters to write."""
    changes: dict[str, float] = {}
    for requirement in BY_KIND[kind].requirements(limits):
        changes |= requirement.mended(values)
    return changes
