"""The server, used without a browser."""

import asyncio
import gc
import json
import logging
import os
import random
import socket
import stat
from contextlib import asynccontextmanager

import aiohttp
import pytest

from skytrack.errors import UserError
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.messages.flight import Adjust, Order
from skytrack.messages.vision import Selection
from skytrack.web import access, peer, viewer
from skytrack.web.server import STATIC

OFFER = (
    "v=0\r\no=- 1 1 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\nm=video 9 UDP/TLS/RTP/SAVPF 102\r\n"
    "c=IN IP4 0.0.0.0\r\na=ice-ufrag:abcd\r\na=ice-pwd:abcdefghijklmnopqrstuvwx\r\n"
    f"a=fingerprint:sha-256 {':'.join(['AB'] * 32)}\r\na=setup:actpass\r\na=mid:0\r\n"
    "a=recvonly\r\na=rtcp-mux\r\na=rtpmap:102 H264/90000\r\n"
    "a=fmtp:102 packetization-mode=1;profile-level-id=42e01f\r\n"
)


@asynccontextmanager
async def client(rig):
    async with aiohttp.ClientSession(f"http://127.0.0.1:{rig.ground.address.port}") as session:
        yield session


@asynccontextmanager
async def page(rig):
    protocols = ["skytrack", rig.ground.address.token]
    async with client(rig) as session, session.ws_connect("/live", protocols=protocols) as live:
        yield live


async def ask(live, request):
    """The replies to `request`, which all come before the answer to a ping after it."""
    await live.send_str(request if isinstance(request, str) else json.dumps(request))
    await live.send_json({"type": "ping", "sent_ms": 0})
    replies = []
    while (message := await live.receive_json())["type"] != "pong":
        replies += [] if message["type"] == "state" else [message]
    return replies


def test_without_the_token_or_from_another_site_only_the_static_files_are_served(rig, caplog):
    caplog.set_level(logging.DEBUG)
    token = rig.ground.address.token
    wrong = [{}, {"Authorization": f"Bearer {token[:-1]}"}, {"Sec-WebSocket-Protocol": "a, é"}]
    foreign = {"Authorization": f"Bearer {token}", "Origin": "http://127.0.0.1:1"}

    async def run():
        async with client(rig) as session:
            for method, path in [("GET", "/state"), ("GET", "/live"), ("POST", "/stop")]:
                for headers in wrong:
                    assert (await session.request(method, path, headers=headers)).status == 401
                assert (await session.request(method, path, headers=foreign)).status == 403
            assert (await session.get("/%2e%2e/access.py")).status == 401
            index = await session.get("/")
            assert await index.read() == (STATIC / "index.html").read_bytes()
            assert "default-src 'self'" in index.headers["Content-Security-Policy"]

    asyncio.run(run())
    with socket.create_connection(("127.0.0.1", rig.ground.address.port)) as malformed:
        malformed.sendall(f"GET / HTTP/1.1\r\nAuthorization : {token}\r\n\r\n".encode())
        assert b" 400 " in malformed.recv(99)
    assert not rig.submitted
    assert token not in caplog.text


def test_the_token_is_private_and_lasts(rig):
    path = rig.settings.web.token_file
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert access.load_token(path) == rig.ground.address.token
    path.write_text("1234")
    with pytest.raises(UserError, match="16 or more"):
        access.load_token(path)


def test_a_port_in_use_is_named(rig, start_rig):
    with pytest.raises(UserError, match="in use"):
        start_rig(f"web.port={rig.ground.address.port}")


def test_autopilot_messages_are_shown(rig, state_at):
    for system in (2, 1):
        wire = Wire(system, 1)
        wire.out.statustext_send(mav.MAV_SEVERITY_CRITICAL, b"low battery %d" % system)
        rig.link.receive(0.0, wire.take())
    (notice,) = state_at(rig.ground.address.links()[0])["notices"]
    assert (notice["text"], notice["urgent"]) == ("autopilot: low battery 1", True)


@pytest.mark.parametrize("on_link_loss", ["stop", "continue"])
def test_one_operator_controls_until_silent(start_rig, monkeypatch, on_link_loss):
    rig = start_rig(f"web.on_link_loss={on_link_loss}")
    farther = {"type": "adjust", "distance_m": 20}

    async def run():
        async with page(rig) as first, page(rig) as second:
            assert not await ask(first, farther)
            assert "another operator" in (await ask(second, farther))[0]["text"]
            assert not await ask(first, {"type": "release"})
            monkeypatch.setattr(viewer, "SILENCE_S", 0.3)
            assert not await ask(second, {"type": "clear"})
            async for _ in second:
                pass

    asyncio.run(run())
    stops = [Order("stop", automatic=True)] * (on_link_loss == "stop")
    assert rig.submitted == [Adjust(distance_m=20), Selection(), *stops]


def test_a_go_sent_before_a_stop_does_not_undo_it(rig):
    async def run():
        async with page(rig) as operator, page(rig) as watcher:
            go = {"type": "go", "hold": (await operator.receive_json())["hold"]}
            assert not await ask(operator, go)
            assert not await ask(watcher, {"type": "stop"})
            assert "look again" in (await ask(operator, go))[0]["text"]
            assert rig.submitted == [Order("go"), Order("stop")]

    asyncio.run(run())


def test_bad_requests_are_refused_with_the_reason(rig, caplog, monkeypatch):
    monkeypatch.setattr(viewer, "BURST", 10**6)
    select = '{"type": "select", "frame": 1%s}'
    bad = [select % text for text in ("", ', "box": [NaN, 0, 9, 9]', ', "point": [1e999, 1]')]
    bad += ['{"type": "adjust", "distance_m": 1}', '{"type": "shut_down"}', "[" * 9999, ""]
    chance, lines = random.Random(1), OFFER.splitlines(keepends=True)

    async def run():
        async with page(rig) as live:
            for text in bad:
                assert (await ask(live, text))[0]["type"] == "refused"
            for _ in range(60):
                cut = [
                    line if chance.random() < 0.9 else line[: chance.randrange(12)] + "\n"
                    for line in lines
                ]
                assert await ask(live, {"type": "offer", "sdp": "".join(cut)})
            await live.send_str(" " * 40_000)
            async for _ in live:
                pass

    asyncio.run(run())
    assert not rig.submitted
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_a_flood_is_cut_off_but_its_stop_counts(rig):
    async def run():
        async with page(rig) as live:
            for number in range(100):
                await live.send_json({"type": "clear" if number < 99 else "stop"})
            await asyncio.to_thread(rig.until, lambda: Order("stop") in rig.submitted)

    asyncio.run(run())
    assert rig.submitted.count(Selection()) < 99


def test_video_is_offered_only_from_the_address_that_the_page_used(rig):
    async def run():
        async with page(rig) as live:
            return (await ask(live, {"type": "offer", "sdp": offer}))[0]["sdp"]

    with socket.socket(type=socket.SOCK_DGRAM) as bystander:
        bystander.bind(("127.0.0.1", 0))
        offer = f"{OFFER}a=candidate:1 1 udp 9 127.0.0.1 {bystander.getsockname()[1]} typ host\r\n"
        candidates = [line for line in asyncio.run(run()).splitlines() if "a=candidate" in line]
        bystander.settimeout(0.2)
        with pytest.raises(TimeoutError):
            bystander.recv(99)
    assert [line.split()[4] for line in candidates] == ["127.0.0.1"]


def test_a_hundred_pages_leave_nothing_behind(rig):
    async def visit():
        async with page(rig) as live:
            assert (await ask(live, {"type": "offer", "sdp": OFFER}))[0]["type"] == "answer"

    def left_over():
        gc.collect()
        kept = sum(type(thing) in (peer.Peer, viewer.Viewer) for thing in gc.get_objects())
        return kept + len(os.listdir("/proc/self/fd"))  # noqa: PTH208

    before = left_over()
    for _ in range(100):
        asyncio.run(visit())
    # The last few connections are still closing.
    rig.until(lambda: left_over() <= before)
