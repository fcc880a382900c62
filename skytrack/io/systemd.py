"""The service's side of systemd's notification protocol, sd_notify(3)."""

import os
import socket
from contextlib import suppress


def notify(text: str) -> None:
    """Sends `READY=1`, `WATCHDOG=1`, `STATUS=...` or the like. It never blocks and never fails."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.sendto(text.encode(), socket.MSG_DONTWAIT, address)
