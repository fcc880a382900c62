"""The control loop: the Companion, on a real clock and real ports."""

import asyncio
import logging
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from skytrack.app.companion import Companion, CompanionOutput
from skytrack.app.vision_threads import VisionThreads
from skytrack.io.camera import Camera
from skytrack.io.systemd import notify
from skytrack.io.transport import Port
from skytrack.messages.flight import Adjust, Decision, Finding, Inputs, Order, State
from skytrack.messages.vision import Frame, Scene, Selection
from skytrack.pacing import Pacer
from skytrack.safety import preflight
from skytrack.settings import Settings

log = logging.getLogger(__name__)

PERIOD_S = 0.019  # the loop's timers round up to a millisecond
EXPIRY_S = 0.1
SETTLE_S = 4.0  # until then, a finding may only mean that an answer is on its way


class Service:
    """Make it on the event loop. `submit` and `offer_frame` may be called from any thread."""

    def __init__(self, settings: Settings, vision: VisionThreads) -> None:
        self.settings, self.vision = settings, vision
        self.companion = Companion(settings, self._host_findings)
        self.camera: Camera | None = None
        self.listeners: list[Callable[[float, Inputs, Decision], None]] = []  # of each step
        self.links: Callable[[], tuple[str, ...]] = tuple  # to the console
        self.state = State.STANDBY
        self.port = self.companion.vehicle.transport(self._receive)
        uses_port = settings.gimbal.kind in ("siyi", "servo")
        self._gimbal_port = (
            Port(settings.gimbal.url or "", self._receive_gimbal) if uses_port else None
        )
        self._loop = asyncio.get_running_loop()
        self._wake = asyncio.Event()
        self._frames: deque[Frame] = deque(maxlen=1)
        self._scenes: deque[Scene] = deque(maxlen=1)
        self._orders: deque[Order | Adjust] = deque()
        self._settled_at_s = time.monotonic() + SETTLE_S
        self._ending = False
        self._pacer = Pacer()
        self._blocking: set[str] = set()
        vision.listeners.insert(0, self._offer_scene)

    def submit(self, command: Selection | Order | Adjust) -> None:
        if isinstance(command, Selection):
            self.vision.select(command)
        else:
            self._orders.append(command)

    def offer_frame(self, frame: Frame) -> None:
        self._frames.append(frame)
        self._loop.call_soon_threadsafe(self._pose_frame)

    def shut_down(self) -> None:
        """Gives control back, if we have it, and then ends `run`."""
        if not self._ending:
            self._ending = True
            self._orders.append(Order("shut_down"))

    async def settled(self) -> None:
        """Waits until the findings can be believed."""
        await asyncio.sleep(self._settled_at_s + 0.2 - time.monotonic())

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            ports = [tasks.create_task(p.run()) for p in (self.port, self._gimbal_port) if p]
            await self._control()
            for port in ports:
                port.cancel()

    async def _control(self) -> None:
        while True:
            now_s = time.monotonic()
            decision = self._step(now_s)
            if not self.vision.alive:
                self.shut_down()
            elif self._pacer.due("watchdog", now_s, 0.25):
                notify("WATCHDOG=1")
            if self._ending and not (self._orders or decision.hand_over):
                return
            self._wake.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(now_s + PERIOD_S):
                    await self._wake.wait()

    def _step(self, now_s: float) -> Decision:
        self.companion.port_problem = self.port.problem
        orders = [self._orders.popleft() for _ in range(len(self._orders))]
        output = self.companion.step(now_s, self._scenes.pop() if self._scenes else None, orders)
        if time.monotonic() - now_s < EXPIRY_S:  # or else the process froze within this step
            self.port.write(output.to_autopilot)
            if self._gimbal_port:
                self._gimbal_port.write(output.to_gimbal)
        for listener in self.listeners:
            listener(now_s, output.inputs, output.decision)
        self._report(output)
        self.state = output.decision.state
        return output.decision

    def _report(self, output: CompanionOutput) -> None:
        for notice in output.decision.notices:
            log.log(logging.WARNING if notice.urgent else logging.INFO, notice.text)
            notify(f"STATUS={output.decision.state}: {output.decision.cause}")
        blocking = {each.name: each for each in self.companion.findings if each.verdict == "blocks"}
        if time.monotonic() > self._settled_at_s:
            for name in blocking.keys() - self._blocking:
                log.warning("%s: %s. %s", name, blocking[name].detail, blocking[name].remedy)
            self._blocking = set(blocking)

    def _receive(self, data: bytes) -> bool:
        return self.companion.vehicle.receive(time.monotonic(), data)

    def _receive_gimbal(self, data: bytes) -> bool:
        self.companion.vehicle.receive_from_gimbal(time.monotonic(), data)
        return True

    def _pose_frame(self) -> None:
        if self._frames:
            frame = self._frames.pop()
            height, width = frame.image.shape[:2]
            self.vision.offer(frame, self.companion.pose_at(frame.exposed_at_s, (width, height)))

    def _offer_scene(self, _: Frame, scene: Scene) -> None:
        self._scenes.append(scene)
        self._loop.call_soon_threadsafe(self._wake.set)

    def _host_findings(self) -> Iterator[Finding]:
        if self.camera:
            status = self.camera.status()
            yield from preflight.camera_findings(status.rate_hz, status.delay_s, status.problem)
            if self.camera.is_recording:
                yield preflight.recording_finding(self.companion.vehicle.is_simulated)
        runner = self.vision.runner
        yield preflight.detector_finding(self.vision.known_picture, runner.problem)
        yield preflight.people_finding(self.settings.limits, "person" in runner.detector.labels)
        folder = self.settings.recorder.folder
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        yield preflight.disk_finding(shutil.disk_usage(existing).free / 1e9, str(folder))
