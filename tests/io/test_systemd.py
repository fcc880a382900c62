import socket
import uuid

import pytest

from skytrack.io.systemd import notify


@pytest.mark.parametrize("abstract", [False, True])
def test_notifications_arrive_and_a_full_socket_does_not_block(tmp_path, monkeypatch, abstract):
    name = str(uuid.uuid4()) if abstract else str(tmp_path / "n")
    monkeypatch.setenv("NOTIFY_SOCKET", "@" * abstract + name)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" * abstract + name)
        notify("READY=1")
        for _ in range(2000):
            notify("WATCHDOG=1")
        assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
