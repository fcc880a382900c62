"""`skytrack fly` as a process of its own, set up to fly the simulator."""

import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import yaml

from skytrack.errors import UserError
from skytrack.settings import Settings
from skytrack.settings.documents import merged, validated
from skytrack_sim.world import World


def free_udp_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class FlyProcess:
    """Its link, camera, token and logs are its own, so that it cannot touch a real aircraft's."""

    def __init__(self, world: World, link_url: str, source: str, folder: Path) -> None:
        own = {
            "link.url": link_url,
            "camera.source": source,
            "recorder.folder": str(folder / "flights"),
            "web.token_file": str(folder / "token"),
        }
        if "port" not in world.settings.web.model_fields_set:
            own["web.port"] = "0"
        document = merged([world.settings.model_dump(mode="json", by_alias=True), own])
        self.settings = validated(Settings, document, "settings")
        self._world, self._config, self._log = world, folder / "config.yaml", folder / "fly.log"
        self._config.write_text(yaml.safe_dump(document))
        self._process: subprocess.Popen[bytes] | None = None
        self._frozen = False

    def step(self, now_s: float) -> None:
        """Keeps it running, killed or frozen, as the scenario says."""
        if self._world.has_fault("kill", now_s):
            self._end(signal.SIGKILL)
            return
        if not self._process:
            command = [sys.executable, "-m", "skytrack", "fly", "--config", str(self._config)]
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(command, stderr=log)
        if self._process.poll() is not None:
            raise UserError(f"`skytrack fly` ended early: {self._log.read_text().strip()[-2000:]}")
        if (frozen := self._world.has_fault("freeze", now_s)) != self._frozen:
            self._frozen = frozen
            self._process.send_signal(signal.SIGSTOP if frozen else signal.SIGCONT)

    def close(self) -> None:
        self._end(signal.SIGTERM)

    def _end(self, how: signal.Signals) -> None:
        process, self._process = self._process, None
        if process:
            process.send_signal(signal.SIGCONT)
            process.send_signal(how)
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
            process.wait()
