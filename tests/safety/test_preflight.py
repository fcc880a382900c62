from dataclasses import replace

import pytest

from skytrack.io.vehicles import px4
from skytrack.io.vehicles.mavlink.facts import AutopilotFacts
from skytrack.io.vehicles.mavlink.preflight import autopilot_findings, fixes, parameter_names
from skytrack.messages.flight import Finding, Telemetry
from skytrack.safety import preflight
from skytrack.safety.alerts import ALERTS, Alerts
from skytrack.settings import Settings, load_settings
from skytrack.settings.flight import LimitSettings
from skytrack_sim.autopilots import AUTOPILOTS

SETTINGS = Settings()
AIRCRAFT = Telemetry(0.0, (0, 0, 0), (0, 0, 0), (1, 0, 0, 0), px4.DYNAMICS)


def facts(kind="px4", **changes):
    good = AutopilotFacts(
        kind, version=AUTOPILOTS[kind].VERSION, mode_reported=True, round_trip_s=0.01
    )
    values = AUTOPILOTS[kind].prepared(SETTINGS.limits) | changes.pop("values", {})
    return replace(good, **{"attitude_hz": 50, "position_hz": 30, "parameters": values, **changes})


def blocking(findings):
    found = [each for each in findings if each.verdict == "blocks"]
    assert all(each.remedy for each in found)
    return [each.name for each in found]


def blocked_by(known, aircraft=AIRCRAFT, settings=SETTINGS):
    return blocking(autopilot_findings(known, aircraft, settings))


@pytest.mark.parametrize("kind", AUTOPILOTS)
def test_factory_settings_block_and_the_fixes_mend_them(kind):
    assert "stream-loss timeout" in blocked_by(facts(kind, parameters=AUTOPILOTS[kind].DEFAULTS))
    assert blocked_by(facts(kind)) == []
    assert "GUID_TIMEOUT" in parameter_names(kind) or kind == "px4"


@pytest.mark.parametrize(
    ("kind", "values", "check", "fix"),
    [
        ("px4", {"COM_RC_OVERRIDE": 1}, "RC override", 3),
        ("px4", {"COM_OF_LOSS_T": 0.51}, "stream-loss timeout", 0.5),
        ("px4", {"COM_OBL_RC_ACT": 7}, "stream-loss action", 5),
        ("px4", {"COM_RCL_EXCEPT": 5}, "RC loss in Offboard", 1),
        ("px4", {"COM_RC_IN_MODE": 4}, "RC input", 3),
        ("px4", {"NAV_RCL_ACT": 6}, "RC-loss action", 2),
        ("px4", {"COM_LOW_BAT_ACT": 0}, "battery failsafe", 3),
        ("px4", {"GF_MAX_HOR_DIST": 90}, "fence radius", 110),
        ("ardupilot", {"FS_OPTIONS": 20}, "RC loss in GUIDED", 16),
        ("ardupilot", {"WPNAV_ACCEL": 100}, "braking", 250),
    ],
)
def test_an_unsafe_parameter_blocks_and_only_it_is_mended(kind, values, check, fix):
    known = facts(kind, values=values)
    assert blocked_by(known) == [check]
    assert fixes(kind, known.parameters, SETTINGS.limits) == dict.fromkeys(values, fix)


def test_newer_px4_has_another_override_parameter():
    values = dict(facts().parameters)
    del values["COM_RC_OVERRIDE"]
    assert blocked_by(facts(parameters=values)) == ["RC override"]
    assert fixes("px4", values, SETTINGS.limits) == {}
    assert blocked_by(facts(parameters=values | {"MAN_OVERRIDE_SPD": -1})) == ["RC override"]
    assert blocked_by(facts(parameters=values | {"MAN_OVERRIDE_SPD": 1})) == []


@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({"version": (1, 14, 3)}, "autopilot"),
        ({"version": None}, "autopilot"),
        ({"is_multicopter": False}, "autopilot"),
        ({"mode_reported": False}, "flight mode"),
        ({"attitude_hz": 10}, "link capacity"),
        ({"round_trip_s": None}, "link capacity"),
        ({"round_trip_s": 0.3}, "link capacity"),
    ],
)
def test_a_poor_link_or_a_wrong_autopilot_blocks(change, check):
    assert blocked_by(facts(**change)) == [check]


@pytest.mark.parametrize(
    ("baud", "load", "good"), [(115200, 6000, True), (115200, 11000, False), (57600, 100, False)]
)
def test_a_serial_line_needs_room(baud, load, good):
    settings = load_settings(assignments=[f"link.url=serial:///dev/ttyX:{baud}"])
    assert blocked_by(facts(bytes_per_s=load), settings=settings) == (
        [] if good else ["link capacity"]
    )


def test_silence_names_the_other_autopilots():
    assert blocked_by(facts(), aircraft=None) == ["position", "RC"]
    assert blocked_by(AutopilotFacts()) == ["link"]
    (finding,) = autopilot_findings(AutopilotFacts(other_systems=(3,)), None, SETTINGS)
    assert "Heard system 3" in finding.remedy


def test_the_host_side():
    assert blocking(preflight.camera_findings(30, 0.1, "")) == []
    assert blocking(preflight.camera_findings(2, 0.5, "")) == ["camera", "camera delay"]
    assert blocking(preflight.camera_findings(30, 0.1, "black")) == ["camera"]
    known = Finding("detector", "ok", "")
    assert blocking([preflight.detector_finding(known, "")]) == []
    assert blocking([preflight.detector_finding(known, "the worker died")]) == ["detector"]
    assert preflight.lens_finding(SETTINGS, "made for 640x480").verdict == "blocks"
    assert preflight.recording_finding(simulated=False).verdict == "blocks"
    assert preflight.gimbal_finding(False).verdict == "blocks"
    for doubt in (
        preflight.lens_finding(SETTINGS, ""),
        preflight.subject_finding(SETTINGS),
        preflight.disk_finding(0.1, "x"),
        preflight.tilt_finding(SETTINGS, 42),
        preflight.ground_finding(has_rangefinder=False),
    ):
        assert doubt.verdict == "warning"


def test_the_pilot_is_warned_before_the_fence_and_not_again_at_once():
    alerts, outbound = Alerts(SETTINGS.limits), replace(AIRCRAFT, velocity_ned_mps=(5, 0, 0))
    assert alerts.step(0, replace(outbound, position_ned_m=(70, 0, 0)), ("speed",)) == []
    near = replace(outbound, position_ned_m=(80, 0, 0))
    assert [notice.text for notice in alerts.step(1, near, ())] == ["nearing the fence"]
    assert [notice.text for notice in alerts.step(2, near, ("fence",))] == ["stopping at the fence"]


@pytest.mark.parametrize(
    ("floor", "finds_people", "verdict", "says"),
    [
        (6.3, False, "ok", "seen or not"),
        (6.2, True, "warning", "only from people whom the camera has seen"),
        (6.2, False, "blocks", "nothing keeps 5 m"),
    ],
)
def test_a_low_floor_needs_the_person_detector(floor, finds_people, verdict, says):
    finding = preflight.people_finding(LimitSettings(floor_m=floor), finds_people)
    assert (finding.verdict, says in finding.detail) == (verdict, True)


def test_a_limit_is_named_once_it_lasts_and_again_only_after_it_has_gone():
    alerts = Alerts(SETTINGS.limits)

    def told(begin_s, end_s):
        steps = (n / 16 for n in range(16 * begin_s, round(16 * end_s)))
        return [now_s for now_s in steps if alerts.step(now_s, AIRCRAFT, ("ground",))]

    assert (told(0, 0.3), told(4, 30), told(34, 36)) == ([], [4.5], [34.5])
    assert max(len(alert.text) for alert in ALERTS.values()) <= 47
