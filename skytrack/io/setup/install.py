"""Puts the service's files in place, under any root."""

import grp
import os
import re
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from skytrack.errors import UserError
from skytrack.io.files import replacing

CONFIG = Path("etc/skytrack/config.yaml")
UNIT = Path("etc/systemd/system/skytrack.service")
ACCOUNT = Path("etc/sysusers.d/skytrack.conf")
STATE = Path("var/lib/skytrack")
TEMPLATE = Path(__file__).with_name("config.yaml")
SERVICE_VALUES = {
    "web": {"host": "0.0.0.0", "token_file": f"/{STATE}/token"},
    "recorder": {"folder": f"/{STATE}/flights"},
    "models": f"/{STATE}/models",
}
# Cameras, serial ports, and the GPUs, NPUs and DPUs of the supported boards.
DEVICES = ("video*", "media*", "dma_heap/*", "dri/*", "nvmap", "rknpu", "dpu", "ttyACM*", "ttyUSB*")


def check_reachable(paths: Iterable[Path]) -> None:
    """The service's own user must be able to reach each of `paths`."""
    for path in paths:
        for part in (path, *path.parents, *path.resolve().parents):
            needed = stat.S_IXOTH if part.is_dir() else stat.S_IROTH
            if not part.stat().st_mode & needed:
                raise UserError(
                    f"the service's user could not reach {path}, because {part} is private; "
                    "keep the program in /opt/skytrack, and its files in /etc/skytrack"
                )


def device_groups(dev: Path, named: Iterable[Path]) -> list[str]:
    devices = [*named, *(device for pattern in DEVICES for device in dev.glob(pattern))]
    owners = {device.stat().st_gid for device in devices if device.is_char_device()}
    usual = ("dialout", "video", "render")
    groups = (g for g in grp.getgrall() if g.gr_gid and (g.gr_gid in owners or g.gr_name in usual))
    # `tty` could write to anyone's terminal. A UART has it while it is still a login console.
    return sorted({group.gr_name for group in groups} - {"tty"})


def unit_text(groups: Iterable[str], writable: Iterable[Path]) -> str:
    text = Path(__file__).with_name("skytrack.service").read_text()
    text = text.replace("/usr/bin/env skytrack", f"{_quoted(sys.executable)} -m skytrack")
    lines = [f"SupplementaryGroups={' '.join(groups)}"]
    lines += [f"ReadWritePaths={_quoted(f'-{folder}')}" for folder in writable]
    return re.sub(r"(?m)^SupplementaryGroups=.*", lambda _: "\n".join(lines), text)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("%", "%%").replace("\n", r"\n") + '"'


def write_files(root: Path, config: str, unit: str, models: Path | None) -> None:
    os.umask(0o022)
    if (root / CONFIG).exists() and (root / CONFIG).read_text("utf-8") != config:
        _write((root / CONFIG).with_suffix(".yaml.old"), (root / CONFIG).read_text("utf-8"), 0o600)
    _write(root / CONFIG, config, 0o640)  # a camera's address may hold its password
    _write(root / UNIT, unit, 0o644)
    _write(root / ACCOUNT, f'u skytrack - "skytrack" /{STATE}\n', 0o644)
    (root / STATE / "models").mkdir(parents=True, exist_ok=True)
    for source in filter(Path.is_file, models.iterdir() if models else ()):
        with replacing(root / STATE / "models" / source.name) as partial:
            shutil.copyfile(source, partial)


def _write(path: Path, text: str, mode: int) -> None:
    with replacing(path) as partial:
        partial.chmod(mode)
        partial.write_text(text, "utf-8")


def start_service(writable: Iterable[Path]) -> None:
    _run("systemd-sysusers", f"/{ACCOUNT}")
    _run("chgrp", "skytrack", f"/{CONFIG}")
    for folder in writable:
        if not folder.exists():
            _run("install", "-d", "-o", "skytrack", "-g", "skytrack", str(folder))
    _run("systemctl", "daemon-reload")
    _run("systemctl", "enable", UNIT.name)
    _run("systemctl", "restart", UNIT.name)


def _run(*command: str) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise UserError(f"`{' '.join(command)}` failed: {result.stderr.strip()}")
