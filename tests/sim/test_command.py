import csv
import json
import socket
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

from skytrack.errors import UserError
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.io.video import read_video
from skytrack_sim.campaign import Plan, descriptions
from skytrack_sim.process import free_udp_port
from skytrack_sim.route_files import read_route

ROUTE = "time_s,north_m,east_m,up_m\n100,10,0,8\n104,10,0,8\n112,22.5,4,9\n"


def test_the_default_scenario_follows_a_drone_on_pixels_and_leaves_its_files(skytrack, tmp_path):
    done = skytrack("sim", "--out", "flight é", "--json")
    scores, out = json.loads(done.stdout), tmp_path / "flight é"
    assert (done.returncode, scores["duration_s"], scores["breaches"]) == (0, 60, [])
    assert scores["range_rms_m"] <= 1
    assert scores["in_view"] >= 0.98
    assert {each.name for each in out.iterdir()} == {
        "video.mp4",
        "flight.mcap",
        "report.html",
        "truth.csv",
    }
    assert next(read_video(out / "video.mp4")).image.shape == (720, 1280, 3)
    rows = np.genfromtxt(out / "truth.csv", delimiter=",", skip_header=1)
    range_m = np.linalg.norm(rows[:, 2:5] - rows[:, 5:8], axis=1)
    assert np.sqrt(np.mean((range_m[rows[:, 0] >= 5] - 10) ** 2)) == pytest.approx(
        scores["range_rms_m"], abs=0.01
    )


def test_a_path_sets_the_route_and_the_time_and_a_seed_repeats(skytrack, tmp_path):
    (tmp_path / "route.csv").write_text(ROUTE)
    arguments = "sim", "--path", "route.csv", "--sightings", "modelled", "--json"
    done = skytrack(*arguments, "--out", "out")
    assert done.returncode == 0
    first, *_, last = csv.DictReader((tmp_path / "out/truth.csv").read_text().splitlines())
    assert (float(first["time_s"]), float(last["time_s"]), last["state"]) == (100, 112, "following")
    assert abs(float(first["north_m"])) < 1.5
    assert [float(last[f"subject_{axis}_m"]) for axis in ("north", "east", "up")] == [22.5, 4, 9]
    assert skytrack(*arguments).stdout == done.stdout


def test_missing_a_limit_exits_with_one(skytrack):
    done = skytrack(
        "sim", "walker", "--sightings", "modelled", "--json", "--set", "limits.speed_mps=0.5"
    )
    assert done.returncode == 1
    assert json.loads(done.stdout)["misses"]


def test_every_shipped_scenario_loads():
    assert len(descriptions()) >= 12
    for name, description in descriptions().items():
        assert description
        assert Plan(name).flight(0).settings.follow.level == "follow"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["waker"], "nearest scenario is 'walker'"),
        (["--set", "follow.distanse=3"], "follow.distance_m"),
        (["--runs", "2", "--realtime"], "real time"),
        (["--aircraft-only", "--set", "link.url=serial:///dev/x:9600"], "127.0.0.1"),
    ],
)
def test_a_mistake_gives_one_message(skytrack, arguments, message):
    done = skytrack("sim", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_vehicle_that_is_not_simulated_is_refused_and_not_commanded(skytrack):
    port, wire, heard, running = free_udp_port(), Wire(1, 1), [], True

    def real_vehicle():
        with socket.socket(type=socket.SOCK_DGRAM) as line:
            line.connect(("127.0.0.1", port))
            line.setblocking(False)
            while running:
                wire.out.heartbeat_send(2, mav.MAV_AUTOPILOT_PX4, 1, 0, 3)
                with suppress(OSError):
                    heard.extend(wire.parse(line.recv(999)))
                with suppress(OSError):
                    line.send(wire.take())
                time.sleep(0.1)

    thread = threading.Thread(target=real_vehicle)
    thread.start()
    done = skytrack("sim", "--autopilot", f"udpin://127.0.0.1:{port}")
    running = False
    thread.join()
    assert (done.returncode, "is not simulated" in done.stderr) == (2, True)
    assert {message.command for message in heard} == {mav.MAV_CMD_SET_MESSAGE_INTERVAL}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + ROUTE.replace("\n", "\r\n") + "\r\n,,,\r\n",
        ROUTE.replace("time_s,north_m,east_m,up_m", "Time [s],North (m),East m,Up (m)"),
        ROUTE.replace(",", ";").replace(".", ","),
        "My route\n\n" + ROUTE.replace(",", "\t").upper(),
        'up_m, "east_m", north_m, time_s, note\n8,0,10,100,a\n8,0,10,104\n'
        "8,0,10,104\n9,4,22.5,112,b",
    ],
)
def test_routes_as_people_save_them(tmp_path, text):
    (tmp_path / "route.csv").write_text(text, newline="")
    route = read_route(tmp_path / "route.csv", 10, True)
    assert route.at(8).position_m == pytest.approx((16.25, 2, 8.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs the header"),
        ("time_s,north_m,east_m\n1,2,3", "up_m"),
        (ROUTE + "113,x,0,0", "line 5: north_m is 'x'"),
        (ROUTE + "113,1,5,0,0", "more values"),
        (ROUTE + '113,"1,500",0,0', "thousands"),
        (ROUTE + "50,1,0,0", "does not rise"),
        (ROUTE + "1e9,1,0,0", "2 hours"),
    ],
)
def test_a_bad_route_is_named(tmp_path, text, message):
    (tmp_path / "route.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_route(tmp_path / "route.csv", 10, True)


def test_a_gpx_track_starts_ahead_of_home(tmp_path):
    points = "".join(
        f'<trkpt lat="47" lon="{8 + n * 1e-4}"><ele>400</ele>'
        f"<time>2020-01-01T00:00:0{n * 4}Z</time></trkpt>"
        for n in range(3)
    )
    (tmp_path / "walk.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    route = read_route(tmp_path / "walk.gpx", 10, False)
    assert route.at(0).position_m == pytest.approx((0, 10, 0))
    assert route.at(8).position_m == pytest.approx((0, 25.17, 0), abs=0.01)
