"""Flies a scenario on the wall clock, with skytrack in another process on loopback UDP."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import Protocol

from skytrack.app.enquiries import Enquiry, ask
from skytrack.errors import UserError
from skytrack.io.transport import Port
from skytrack.messages.flight import Adjust, Order
from skytrack.messages.vision import Selection
from skytrack.settings.flight import parse_address
from skytrack_sim.aircraft import SimulatedAircraft
from skytrack_sim.feed import Feed
from skytrack_sim.judge import Judge
from skytrack_sim.operator import Operator
from skytrack_sim.pilot import Pilot
from skytrack_sim.process import FlyProcess, free_udp_port
from skytrack_sim.scores import Truth
from skytrack_sim.world import Flight, World

TICK_S = 0.01
LOCKSTEP_ONLY = {"wrong_lock", "shrink", "crouch", "detector_failure"}
PATIENCE_S = 30.0  # skytrack's process needs time to start


class Aircraft(Protocol):
    pilot: Pilot

    def receive(self, data: bytes) -> None: ...

    def step(self, now_s: float) -> bytes: ...


class Realtime:
    def __init__(self, flight: Flight) -> None:
        if flight.settings.gimbal.kind in ("siyi", "servo"):
            raise UserError("in real time the simulator has only gimbal.kind=mavlink")
        if lacking := LOCKSTEP_ONLY & {fault.kind for fault in flight.scenario.faults}:
            raise UserError(f"in real time the simulator has no fault {', '.join(sorted(lacking))}")
        self.world = World(flight)
        self.judge = Judge(self.world)
        self.process: FlyProcess | None = None
        self.aircraft: Aircraft
        self._began_s = time.monotonic()

    def now_s(self) -> float:
        return time.monotonic() - self._began_s

    async def run(
        self, folder: Path | None, autopilot_url: str | None, on_tick: Callable[[float], None]
    ) -> Truth:
        """With no `folder` it starts no skytrack, and waits for one on `link.url`."""
        world = self.world
        async with AsyncExitStack() as stack:
            if autopilot_url:
                from skytrack_sim.sitl import sitl_aircraft

                self.aircraft = await stack.enter_async_context(
                    sitl_aircraft(autopilot_url, world, self.judge, self.now_s)
                )
            else:
                self.aircraft = SimulatedAircraft(world, self.judge)
            self.aircraft.pilot.patience_s = (
                PATIENCE_S if world.settings.follow.level != "shadow" else 5.0
            )
            link_url, feed = world.settings.link.url, None
            if folder:
                link_url = f"udpin://127.0.0.1:{free_udp_port()}"
                feed = stack.enter_context(closing(Feed(world)))
                self.process = stack.enter_context(
                    closing(FlyProcess(world, link_url, feed.source, folder))
                )
            else:
                self.aircraft.pilot.patience_s = math.inf
            port = Port(_other_end(link_url), self._receive)
            stack.callback(asyncio.create_task(port.run()).cancel)
            await self._fly(port, feed, on_tick)
        return Truth(world, self.judge)

    def _receive(self, data: bytes) -> bool:
        self.aircraft.receive(data)
        return True

    async def _fly(self, port: Port, feed: Feed | None, on_tick: Callable[[float], None]) -> None:
        world, judge = self.world, self.judge
        operator, told = Operator(world, judge), 0
        while (elapsed_s := self.now_s() - world.start_s) < world.duration_s:
            now_s = self.now_s()
            port.write(self.aircraft.step(now_s))
            if self.process and feed:
                self.process.step(now_s)
                for _, text in judge.messages[told:]:
                    operator.read(text)
                told, exposure = len(judge.messages), feed.step(now_s)
                commands: list[Selection | Order | Adjust] = [*operator.orders(now_s)]
                if exposure and (judge.heard_ready or elapsed_s > 0):
                    commands += filter(None, [operator.selection(*exposure)])
                for command in commands:
                    await ask(self.process.settings, Enquiry(command=command))
            on_tick(elapsed_s)
            await asyncio.sleep(TICK_S - self.now_s() % TICK_S)


def _other_end(link_url: str) -> str:
    scheme, host, port = parse_address(link_url)
    if scheme == "serial" or host not in ("127.0.0.1", "localhost", "0.0.0.0"):
        raise UserError(f"the simulator needs a link.url on 127.0.0.1, not {link_url}")
    return f"{'udpout' if scheme == 'udpin' else 'udpin'}://127.0.0.1:{port}"
