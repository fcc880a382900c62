"""The console's token, and the links that carry it."""

import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import ifaddr

from skytrack.errors import UserError

ANY_HOST = "0.0.0.0"


@dataclass(frozen=True)
class ConsoleAddress:
    host: str
    port: int
    token: str = field(repr=False)

    def links(self) -> tuple[str, ...]:
        """One for each network. A browser sends no part of a link after `#` to anyone."""
        hosts = [self.host]
        if self.host == ANY_HOST:
            own = [str(ip.ip) for card in ifaddr.get_adapters() for ip in card.ips if ip.is_IPv4]
            # NetworkManager gives a hotspot 10.42.x.1, and that is the one a phone is on.
            hosts = sorted(own, key=lambda ip: (ip.startswith("127."), not ip.startswith("10.42.")))
        return tuple(f"http://{host}:{self.port}/#{self.token}" for host in hosts)


def new_token() -> str:
    return secrets.token_urlsafe(16)


def load_token(path: Path) -> str:
    """The token in `path`, made first if there is none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if not file.tell():
            file.write(f"{new_token()}\n".encode())
            file.flush()
            os.fsync(file.fileno())
    return _read_token(path)


def _read_token(path: Path) -> str:
    token = path.read_text("utf-8-sig", errors="replace").strip()
    if not re.fullmatch(r"[\w-]{16,200}", token, re.ASCII):
        raise UserError(f"{path} must hold 16 or more letters and digits; delete it for a new one")
    return token
