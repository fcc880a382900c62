"""Nothing here installs on this machine: files go under a root of the test's own."""

import configparser
import os
import pty
import shutil
import stat
import subprocess
import sys
import threading
import time
import tty
from pathlib import Path

import pytest

from skytrack.cli.commands import setup
from skytrack.errors import UserError
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.io.setup import install, probe
from skytrack.io.setup.config_text import with_values
from skytrack.settings import load_settings

DEPLOY = Path(__file__).parents[3] / "deploy"
RPICAM_VID = f"""#!{sys.executable}
import sys, time, cv2, numpy
for number in range(999):
    image = numpy.random.randint(40, 200, (96, 128, 3), "uint8")
    sys.stdout.buffer.write(cv2.imencode(".jpg", image)[1].tobytes())
    sys.stdout.flush()
    time.sleep(0.03)
"""


@pytest.fixture
def board(tmp_path, monkeypatch):
    """Stand-ins: `rpicam-vid`, and two serial ports, of which the second has system 7."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/rpicam-vid").write_text(RPICAM_VID)
    (tmp_path / "bin/rpicam-vid").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(setup, "DEV", tmp_path)
    monkeypatch.setattr(probe, "CAMERA_WAIT_S", 30)
    monkeypatch.setattr(probe, "HEARTBEAT_WAIT_S", 1)
    terminals, systems, done = [pty.openpty() for _ in range(2)], [7], threading.Event()
    for name, (_, device) in zip(("serial0", "ttyAMA0"), terminals, strict=True):
        tty.setraw(device)
        (tmp_path / name).symlink_to(os.ttyname(device))

    def autopilot():
        os.set_blocking(terminals[1][0], False)
        while not done.is_set():
            for wire in (Wire(system, 1) for system in systems):
                wire.out.heartbeat_send(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_PX4, 0, 0, 3)
                os.write(terminals[1][0], wire.take())
            time.sleep(0.2)

    thread = threading.Thread(target=autopilot)
    thread.start()
    yield systems
    done.set()
    thread.join()
    for descriptor in sum(terminals, ()):
        os.close(descriptor)


def test_it_finds_both_writes_the_files_and_a_second_run_keeps_edits(board, tmp_path):
    root, models = tmp_path / "root", tmp_path / "weights"
    models.mkdir()
    (models / "a.onnx").touch(0o600)
    setup.command(["subject.class=person"], models, root)
    config = root / install.CONFIG
    settings = load_settings(config)
    assert settings.camera.source == probe.RPICAM
    assert (settings.link.url, settings.link.system_id) == (
        f"serial://{tmp_path}/ttyAMA0:921600",
        7,
    )
    assert (settings.subject.label, settings.follow.level) == ("person", "shadow")
    assert (root / settings.models.relative_to("/") / "a.onnx").stat().st_mode & stat.S_IROTH
    assert not config.stat().st_mode & stat.S_IROTH
    assert config.read_text().count("#") == install.TEMPLATE.read_text().count("#")

    config.write_text(edited := config.read_text() + "# mine\n")
    setup.command(["limits.fence_m=55", "recorder.folder=/media/my 100% disk"], None, root)
    assert load_settings(config).link == settings.link
    assert load_settings(config).limits.fence_m == 55
    assert "# mine" in config.read_text()
    assert config.with_suffix(".yaml.old").read_text() == edited
    assert 'ReadWritePaths="-/media/my 100%% disk"' in (root / install.UNIT).read_text()


def test_it_does_not_guess(board, tmp_path):
    board.append(8)
    with pytest.raises(UserError, match=r"autopilots \[7, 8\]"):
        probe.find_autopilot([f"serial://{tmp_path}/ttyAMA0:57600"], print)
    with pytest.raises(UserError, match="found no autopilot"):
        probe.find_autopilot([f"serial://{tmp_path}/absent:57600"], print)
    (tmp_path / "bin/rpicam-vid").unlink()
    with pytest.raises(UserError, match="found no camera"):
        setup.command([], None, tmp_path / "root")
    assert not (tmp_path / "root").exists()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "camera:\n    tilt_deg: 15",
        "camera:\n  # source: a\n",
        "camera: {tilt_deg: 15}",
        "camera.source: a # b",
        "camera:\n  source: 'a'  # b\n",
    ],
)
def test_a_value_is_set_however_the_file_is_laid_out(tmp_path, text):
    source = "cmd:a 'b: #c' \"é\""
    (tmp_path / "a").write_text(with_values(text, {"camera": {"source": source}, "models": "/m"}))
    assert load_settings(tmp_path / "a") == load_settings(
        None, [f"camera.source={source}", "models=/m"]
    )


def test_a_program_in_a_private_home_is_refused(tmp_path):
    tmp_path.chmod(0o700)
    (tmp_path / "python").touch()
    with pytest.raises(UserError, match="private"):
        install.check_reachable([tmp_path / "python"])
    install.check_reachable([Path("/bin/sh")])


def test_starting_makes_the_user_first_and_reports_a_failure(monkeypatch):
    commands = []

    def run(command, **_):
        commands.append(command[0])
        return subprocess.CompletedProcess(command, "restart" in command, "", "see the journal")

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(UserError, match=r"restart skytrack\.service` failed: see the journal"):
        install.start_service([])
    assert commands == ["systemd-sysusers", "chgrp", *["systemctl"] * 3]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit_as_shipped_and_as_installed(tmp_path):
    (tmp_path / "skytrack.service").write_text(install.unit_text(["video"], [Path("/a b")]))
    for folder in (DEPLOY, tmp_path):
        command = ["systemd-analyze", "verify", folder / "skytrack.service"]
        result = subprocess.run(command, capture_output=True, text=True)
        assert (result.returncode, "skytrack" in result.stderr) == (0, False), result.stderr


def test_the_hotspot_is_encrypted_and_ships_no_password():
    profile = configparser.ConfigParser()
    profile.read(DEPLOY / "skytrack-hotspot.nmconnection")
    assert profile["wifi-security"]["key-mgmt"] == "wpa-psk"
    assert "psk" not in profile["wifi-security"]
