import json
import signal
import socket
import time
from contextlib import suppress

import numpy as np
import pytest

from skytrack.geometry import Box
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.io.recorder import FlightLog


def test_a_real_clip_turns_it_towards_the_drone_until_the_pilot_changes_mode(bench, shared):
    folder = shared / "footage/halmstad_drone_007"
    x, y, w, h = np.loadtxt(folder / "groundtruth.txt", delimiter=",").T
    bench.box = Box(x.min(), y.min(), np.ptp(x) + w.max(), np.ptp(y) + h.max())
    side = np.sign(x + w / 2 - 320)
    assert len(set(side)) == 1
    bench.follow(f"camera.source={folder / 'video.mp4'}")
    began_s = time.monotonic()
    time.sleep(1.5)
    sent = bench.setpoints(began_s)
    assert len(sent) > 50
    assert {(each.coordinate_frame, each.type_mask) for each in sent} == {(1, 1031)}
    # The clip does not turn with the aircraft, so only the first moments make sense to it.
    assert side[0] * np.mean([each.yaw_rate for each in bench.moves(0)[:15]]) > 0.05

    bench.pilot("select", "position")
    stopped_s = bench.told("manual: mode changed to Position")
    time.sleep(0.5)
    assert bench.setpoints(stopped_s)
    assert not bench.moves(stopped_s)


def test_sigterm_while_following_brakes_holds_and_closes_the_log(bench, tmp_path, skytrack):
    bench.follow(f"recorder.folder={tmp_path / 'flights'}")
    bench.until(lambda: bench.moves(0))
    bench.process.terminate()
    assert bench.process.wait(2) == 0
    assert not bench.moves(bench.told("standby: shutting down"))
    assert (bench.autopilot.mode, bench.autopilot.intended) == ("hold", "hold")
    (log,) = (tmp_path / "flights").glob("*.mcap")
    recorded = FlightLog(log)
    assert list(recorded)[-1].decision.cause == "shutting down"
    assert not list(recorded.caveats())
    replayed = json.loads(skytrack("replay", log, "--json").stdout)
    assert replayed["setpoints"] > 50
    assert replayed["differences"] == 0


@pytest.mark.parametrize(("ending", "status"), [("sigterm", 0), ("error", 1)])
def test_an_ending_after_a_takeover_commands_no_mode(bench, ending, status):
    bench.follow()
    bench.aircraft.pilot.stick = lambda _: -0.6
    bench.told("manual")
    bench.process.terminate() if ending == "sigterm" else (bench.folder / "error").touch()
    assert bench.process.wait(10) == status
    assert bench.mode_commands() == []
    assert bench.autopilot.mode == "position"


def test_after_a_freeze_and_after_a_restart_it_is_silent_until_the_pilot_switches(bench):
    bench.follow()
    bench.process.send_signal(signal.SIGSTOP)
    frozen_s = time.monotonic() + 0.05
    time.sleep(5)
    bench.process.send_signal(signal.SIGCONT)
    bench.told("manual")
    time.sleep(1.5)
    assert bench.setpoints(frozen_s) == []
    assert (bench.autopilot.mode, bench.autopilot.intended) == ("position", "offboard")

    bench.engage()
    bench.process.kill()
    bench.process.wait()
    killed_s = time.monotonic() + 0.05
    bench.start()
    bench.told("standby: switch off and on again")
    time.sleep(1.5)
    assert bench.setpoints(killed_s) == []
    bench.engage()


def test_a_hung_vision_thread_brings_a_hold_while_the_watchdog_stays_fed(bench):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = f"skytrack-test-{bench.url}"
        systemd.bind(f"\0{address}")
        systemd.setblocking(False)

        def notified():
            lines = []
            with suppress(BlockingIOError):
                while True:
                    lines.append(systemd.recv(256).decode())
            return lines

        bench.follow(NOTIFY_SOCKET=f"@{address}")
        assert notified()[0] == "READY=1"
        (bench.folder / "hang").touch()
        bench.told("holding: no usable picture")
        bench.until(lambda: abs(bench.aircraft.vehicle.velocity_mps) < 0.3)
        notified()
        bench.until(lambda: "WATCHDOG=1" in notified())
        assert bench.autopilot.mode == "offboard"
        bench.process.terminate()
        assert bench.process.wait(2) == 0


def test_others_on_the_link_and_a_step_of_the_wall_clock_change_nothing(bench):
    for system, component in ((2, 1), (255, 190), (1, 154)):
        other = Wire(system, component)
        other.out.heartbeat_send(2, mav.MAV_AUTOPILOT_PX4, 129, 0x30000, 4)
        other.out.current_mode_send(0, 0x5040000, 0x5040000)
        other.out.local_position_ned_send(5, 900, 900, -900, 9, 9, 9)
        bench.extra += other.take()
    bench.follow()
    (bench.folder / "clock").touch()
    time.sleep(1)
    assert bench.moves(time.monotonic() - 0.3)
    assert bench.autopilot.mode == "offboard"
    bench.autopilot.battery_low = True
    bench.told("manual: autopilot went to Hold")


def test_a_serial_port_that_appears_late_then_a_drop_and_a_reboot(make_bench):
    bench = make_bench(serial=True)
    bench.start()
    bench.until(lambda: "cannot open serial" in (bench.folder / "fly.log").read_text())
    bench.plug_in()
    bench.until(lambda: bench.setpoints(0))
    bench.engage()
    bench.connected = False
    time.sleep(3)
    bench.pilot("reboot")
    bench.connected = True
    bench.told("standby: ready")
    assert not bench.moves(time.monotonic() - 0.9)
    bench.engage()


def test_ardupilot_is_handed_back_to_loiter_by_the_enable_switch(make_bench):
    bench = make_bench(autopilot="ardupilot")
    bench.follow()
    bench.until(lambda: bench.moves(0))
    bench.autopilot._enable_at_s = float("inf")
    released_s = bench.told("manual: pilot took over")
    bench.until(lambda: bench.autopilot.mode == "position")
    assert bench.setpoints(released_s) == []


def test_the_default_level_sends_no_setpoint_and_never_arms(bench):
    bench.settings.remove("follow.level=follow")
    bench.start()
    bench.told("standby: level is shadow")
    time.sleep(2.5)
    commands = {m.command for _, m in bench.heard if m.get_type() == "COMMAND_LONG"}
    assert commands == {mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAV_CMD_REQUEST_MESSAGE}
    assert bench.setpoints(0) == []
    assert not [m for _, m in bench.heard if m.get_type() == "PARAM_SET"]


def test_check_asks_the_service_and_fixes_only_on_the_ground(bench, skytrack):
    bench.autopilot.parameters = dict(bench.autopilot.DEFAULTS)
    alone = skytrack("check", *bench.options())
    assert alone.returncode == 1
    assert "BLOCKS   RC override: COM_RC_OVERRIDE is 1" in alone.stdout
    assert "Set it to 3" in alone.stdout

    bench.start()
    bench.told("standby: preflight: RC override")
    assert bench.setpoints(0) == []
    second = skytrack("fly", *bench.options())
    assert (second.returncode, "already running" in second.stderr) == (2, True)
    refused = skytrack("check", "--fix", *bench.options())
    assert (refused.returncode, "on the ground" in refused.stderr) == (2, True)
    assert bench.autopilot.parameters == bench.autopilot.DEFAULTS

    bench.autopilot.armed = False
    time.sleep(1.2)
    fixed = skytrack("check", "--fix", "--json", *bench.options())
    assert fixed.returncode == 0, fixed.stdout
    assert json.loads(fixed.stdout)["written"]["COM_OF_LOSS_T"] == 0.5
    assert bench.autopilot.parameters["COM_RC_OVERRIDE"] == 3


@pytest.mark.parametrize("autopilot", ["px4", "ardupilot"])
def test_a_video_file_blocks_a_real_aircraft(make_bench, autopilot):
    bench = make_bench(autopilot=autopilot)
    bench.autopilot.uid = 0x3138510B33373031
    bench.autopilot.parameters.pop("SIM_SPEEDUP", None)
    bench.start()
    bench.told("standby: preflight: camera source")
    bench.pilot("give_control", True)
    time.sleep(1)
    assert bench.setpoints(0) == []
