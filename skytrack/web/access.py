"""The station's token, and how other commands find the running station."""

import http.client
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ifaddr

from skytrack.errors import UserError
from skytrack.io.files import replacing
from skytrack.settings import Settings

SERVICE_TOKEN_FILE = Path("/var/lib/skytrack/token")
ANY_HOST = "0.0.0.0"


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    token: str = field(repr=False)

    def links(self) -> list[str]:
        """One for each network. A browser sends no part of a link after `#` to anyone."""
        hosts = [self.host]
        if self.host == ANY_HOST:
            own = [str(ip.ip) for card in ifaddr.get_adapters() for ip in card.ips if ip.is_IPv4]
            # NetworkManager gives a hotspot 10.42.x.1, and that is the one a phone is on.
            hosts = sorted(own, key=lambda ip: (ip.startswith("127."), not ip.startswith("10.42.")))
        return [f"http://{host}:{self.port}/#{self.token}" for host in hosts]

    def state(self) -> dict[str, Any] | None:
        """What the page shows, or None if no station answers here."""
        host = "127.0.0.1" if self.host == ANY_HOST else self.host
        with (
            suppress(OSError, ValueError, http.client.HTTPException),
            closing(http.client.HTTPConnection(host, self.port, timeout=3)) as connection,
        ):
            connection.request("GET", "/state", headers={"Authorization": f"Bearer {self.token}"})
            response = connection.getresponse()
            return dict(json.load(response)) if response.status == 200 else None
        return None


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


def _address_file(token_file: Path) -> Path:
    return token_file.with_name(f"{token_file.name}.address")


@contextmanager
def published(address: Address, token_file: Path) -> Iterator[None]:
    """Leaves the address beside the token, so that no other command need be told it."""
    path, text = _address_file(token_file), f"{address.host} {address.port}\n"
    # A full disk must not keep the service from starting.
    with suppress(OSError, UserError), replacing(path) as partial:
        partial.write_text(text)
    try:
        yield
    finally:
        with suppress(OSError):
            if path.read_text() == text:
                path.unlink()


def running_station(settings: Settings) -> Address | None:
    """This user's station if it answers, or else the installed service's."""
    for path in (settings.web.token_file, SERVICE_TOKEN_FILE):
        try:
            host, port = _address_file(path).read_text().split()
            address = Address(host, int(port), _read_token(path))
        except (FileNotFoundError, ValueError):
            continue
        except PermissionError as error:
            raise UserError(f"only the service may read {path}: run this with sudo") from error
        if address.state():
            return address
    return None
