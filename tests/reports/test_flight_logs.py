"""`skytrack replay` and `skytrack report`, on a simulated flight."""

import csv
import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from html.parser import HTMLParser

import pytest

from skytrack.errors import UserError
from skytrack.geometry import latitude_longitude
from skytrack.io.recorder import FlightLog, Recorder
from skytrack.messages.flight import Notice, Setpoint
from skytrack.reports import write_report
from skytrack_sim.autopilots.telemetry import HOME
from skytrack_sim.lockstep import Lockstep
from skytrack_sim.scenario import Scenario, settings_for
from skytrack_sim.world import Flight

EPOCH_S = 1_800_000_000
SCENARIO = Scenario.model_validate({
    "settings": {"subject.class": "person"},
    "sightings": "modelled",
    "weights": True,
    "subject": {"legs": [{"for_s": 14, "speed_mps": 2, "turn_dps": 5}]},
    "faults": [{"at_s": 7, "kind": "hidden", "for_s": 0.6}, {"at_s": 12, "kind": "switch"}],
})  # fmt: skip


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """The log, and where the subject truly was each second."""
    path, settings = tmp_path_factory.mktemp("flown") / "flight.mcap", settings_for(SCENARIO)
    simulation, places = Lockstep(Flight(SCENARIO, settings, 0)), {}
    world = simulation.world
    with Recorder(path, settings) as recorder:
        recorder.clock(0.0, EPOCH_S)

        def on_tick(tick):
            recorder.step(tick.now_s, tick.output.inputs, tick.output.decision)
            if round(tick.now_s * 50) % 50 == 0:
                places[round(tick.now_s)] = world.body(world.subject, tick.now_s).position_ned_m

        simulation.run(on_tick)
    return path, places


def rewritten(source, path, change):
    log = FlightLog(source)
    with Recorder(path, log.settings()) as recorder:
        for number, step in enumerate(log):
            recorder.step(step.now_s, step.inputs, change(number, step.decision))
    return path


def gpx(path, places, north_m=0.0, late_s=0):
    def point(second, place):
        latitude, longitude = latitude_longitude(HOME[:2], complex(place[0] + north_m, place[1]))
        when = datetime.fromtimestamp(EPOCH_S + second + late_s, UTC).isoformat()
        inner = f"<ele>{HOME[2] - place[2]}</ele><time>{when}</time>"
        return f'<trkpt lat="{latitude}" lon="{longitude}">{inner}</trkpt>'

    path.write_text(f"<gpx><trk>{''.join(point(*item) for item in places.items())}</trk></gpx>")
    return path


def test_replay_is_exact_and_other_settings_show_what_they_would_command(flown, skytrack, tmp_path):
    same = skytrack("replay", flown[0], "--json")
    counts = json.loads(same.stdout)
    assert (same.returncode, counts["differences"]) == (0, 0)
    assert counts["setpoints"] > 600
    slow = skytrack("replay", flown[0], "--set", "limits.speed_mps=1", "--out", "both.csv")
    assert (slow.returncode, "differ" in slow.stdout) == (0, True)
    with (tmp_path / "both.csv").open() as file:
        rows = list(csv.DictReader(file))
    recorded, replayed = (
        max(float(r[f"{who}_north_mps"]) for r in rows) for who in ("recorded", "replayed")
    )
    assert replayed <= 1 < recorded


def test_replay_notices_one_changed_setpoint(flown, skytrack, tmp_path):
    def change(number, decision):
        return replace(decision, setpoint=Setpoint((1e-9, 0, 0))) if number == 400 else decision

    result = skytrack("replay", rewritten(flown[0], tmp_path / "a.mcap", change), "--json")
    assert (result.returncode, json.loads(result.stdout)["differences"]) == (1, 1)


@pytest.mark.parametrize("command", ["replay", "report"])
def test_the_log_is_never_overwritten(flown, skytrack, command):
    before = flown[0].read_bytes()
    assert skytrack(command, flown[0], "--out", flown[0]).returncode == 2
    assert flown[0].read_bytes() == before


def test_the_report_stands_alone_tells_the_causes_and_keeps_text_as_text(flown, skytrack, tmp_path):
    markup = "<script>$x^$</script>"

    def change(number, decision):
        marked = replace(
            decision, cause=markup, active_limits=(markup,), notices=(Notice(f"a {markup}"),)
        )
        return marked if number == 400 else decision

    rewritten(flown[0], tmp_path / "<i>.mcap", change)
    figures = json.loads(skytrack("report", "<i>.mcap", "--json").stdout)
    assert figures["following_s"] == pytest.approx(11.5, abs=0.6)
    assert figures["cuts_s"][markup] == pytest.approx(0.02)
    html, tags, parser = (tmp_path / "<i>.html").read_text(), [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(html)
    assert tags.count("svg") == 2
    assert not {"script", "i", "link"} & set(tags)
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:href|src)="(.{5})', html)
    )
    assert all(text in html for text in ("coasting: ", "manual: ", "&lt;script&gt;$x^$"))


def test_range_is_scored_against_the_subjects_own_track(flown, tmp_path):
    log, places = flown
    out, track = tmp_path / "a.html", tmp_path / "a.gpx"
    true = write_report(log, out, gpx(track, places))
    assert true["ground_range_error_rms_m"] < 0.6
    assert true["range_error_rms_m"] < 0.6
    with pytest.raises(UserError, match=r"--offset -36\d\d"):
        write_report(log, out, gpx(track, places, north_m=3, late_s=3600))
    farther = write_report(log, out, track, -3600)
    bias_m = farther["ground_range_error_median_m"] - true["ground_range_error_median_m"]
    assert bias_m == pytest.approx(-3, abs=0.3)


def test_the_log_of_a_killed_service_replays_up_to_its_last_second(skytrack, tmp_path):
    (tmp_path / "kill.yaml").write_text(
        "duration_s: 4.5\ncamera: {width: 320, height: 180, rate_hz: 15}\n"
        "settings: {subject: {class: person}}\nfaults: [{at_s: 4, kind: kill, for_s: 9}]"
    )
    skytrack("sim", "kill.yaml", "--realtime", "--out", ".")
    result = skytrack("replay", "flight.mcap", "--json")
    assert "cut off" in result.stderr
    assert json.loads(result.stdout)["differences"] == 0
    steps = list(FlightLog(tmp_path / "flight.mcap"))
    reports = ((step.now_s, event) for step in steps for event in step.inputs.events)
    switched_s = next(now_s for now_s, event in reports if event.type == "mode" and event.wanted)
    assert steps[-1].now_s - switched_s > 3
