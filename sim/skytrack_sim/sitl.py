"""A real PX4 in place of ours. It must be its own simulator (SIH), whose truth we render."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from skytrack.errors import UserError
from skytrack.geometry import clamp, compose, ned, offset_m, to_euler, wrap_rad
from skytrack.io.mavlink.wire import Message, Wire, mav
from skytrack.io.transport import Port
from skytrack.settings.flight import parse_address
from skytrack_sim.autopilots.px4 import CUSTOM_MODES, Px4
from skytrack_sim.judge import Judge
from skytrack_sim.pilot import Pilot
from skytrack_sim.process import free_udp_port
from skytrack_sim.vehicle import DRAG_PER_S
from skytrack_sim.world import World

MODES = {"engage": "offboard", "switch": "position", "land": "land", "return": "return"}
OURS_ONLY = {"position_invalid", "frame_jump", "reboot", "link_burst", "gimbal_silent"}
CONNECT_S = 10.0


class SitlAircraft:
    """Passes messages between PX4, skytrack and the pilot, and keeps the truth from skytrack."""

    def __init__(self, url: str, world: World, judge: Judge, clock: Callable[[], float]) -> None:
        self.pilot = Pilot(world, judge)
        self.pilot_url = f"127.0.0.1:{free_udp_port()}"
        self.px4, self.pilot_port = (
            Port(url, self._from_px4),
            Port(f"udpout://{self.pilot_url}", self._from_pilot),
        )
        self.system_id = 0
        self.simulated = asyncio.Event()
        self.hovering = False
        self.up_m = self.yaw_rad = 0.0
        self._world, self._judge, self._now_s = world, judge, clock
        self._wire, self._from_skytrack = Wire(254, mav.MAV_COMP_ID_USER1), Wire(0, 0)
        # A short memory, since on a busy computer PX4's clock stops and never catches up.
        self._offsets_s: deque[float] = deque(maxlen=10)
        self._late_s = 0.0
        self._origin: Message = None
        self._offboard = False
        self._for_skytrack = b""

    def _from_px4(self, data: bytes) -> bool:
        now_s, passed = self._now_s(), b""
        for message in self._wire.parse(data):
            match message.get_type():
                case "HIL_STATE_QUATERNION":
                    self._hear_truth(now_s, message)
                    continue
                case "HEARTBEAT" if message.autopilot == mav.MAV_AUTOPILOT_PX4:
                    self.system_id = message.get_srcSystem()
                    truth = mav.MAVLINK_MSG_ID_HIL_STATE_QUATERNION
                    self._wire.command(
                        self.system_id, mav.MAV_CMD_SET_MESSAGE_INTERVAL, truth, 20_000
                    )
                case "ATTITUDE":
                    self._offsets_s.append(now_s - message.time_boot_ms / 1000)
                    self._late_s = self._offsets_s[-1] - min(self._offsets_s)
                case "CURRENT_MODE":
                    self._offboard = message.custom_mode == CUSTOM_MODES["offboard"]
            passed += message.get_msgbuf()
        self.px4.write(self._wire.take())
        if self.simulated.is_set():
            self.pilot_port.write(passed)
            self.to_skytrack(passed)
        return True

    def to_skytrack(self, data: bytes) -> None:
        if not self._world.has_fault("link_drop", self._now_s()):
            self._for_skytrack = (self._for_skytrack + data)[-8000:]

    def _from_pilot(self, data: bytes) -> bool:
        self.px4.write(data)
        return True

    def _hear_truth(self, now_s: float, truth: Message) -> None:
        self.simulated.set()
        origin = self._origin = self._origin or truth
        time_s = now_s - self._late_s  # PX4 leaves the truth's own time stamp at zero
        attitude = tuple(truth.attitude_quaternion)
        self.up_m, self.yaw_rad = (truth.alt - origin.alt) / 1000, to_euler(attitude)[2]
        place = offset_m((origin.lat / 1e7, origin.lon / 1e7), truth.lat / 1e7, truth.lon / 1e7)
        rotation = compose(attitude, self._world.settings.camera.mount)
        self._world.record_camera(time_s, ned(place, -self.up_m), rotation)
        self._judge.watch(time_s, ned(place, -self.up_m), rotation, self._offboard)

    def receive(self, data: bytes) -> None:
        if not self._world.has_fault("link_drop", self._now_s()):
            self.px4.write(data)
            for message in self._from_skytrack.parse(data):
                self._judge.hear(self._now_s(), message)

    def step(self, now_s: float) -> bytes:
        for action in self.pilot.step(now_s, self.hovering):
            if action in MODES:
                self.select(MODES[action])
        data, self._for_skytrack = self._for_skytrack, b""
        return data

    def select(self, mode: Any) -> None:
        # MAVSDK's own way into Offboard would stream setpoints beside skytrack's.
        main, sub = CUSTOM_MODES[mode] >> 16 & 255, CUSTOM_MODES[mode] >> 24
        self._wire.command(self.system_id, mav.MAV_CMD_DO_SET_MODE, 1, main, sub)
        self.px4.write(self._wire.take())


@asynccontextmanager
async def sitl_aircraft(
    url: str, world: World, judge: Judge, clock: Callable[[], float]
) -> AsyncIterator[SitlAircraft]:
    """Takes off, and lands again afterwards."""
    _refuse_what_it_lacks(url, world)
    aircraft = SitlAircraft(url, world, judge, clock)
    async with AsyncExitStack() as stack:
        for port in (aircraft.px4, aircraft.pilot_port):
            stack.callback(asyncio.create_task(port.run()).cancel)
        with suppress(TimeoutError):
            await asyncio.wait_for(aircraft.simulated.wait(), CONNECT_S)
        if not aircraft.system_id:
            raise UserError(aircraft.px4.problem or f"no PX4 answers on {url}")
        if not aircraft.simulated.is_set():
            raise UserError(
                f"the vehicle on {url} is not simulated: it sends no HIL_STATE_QUATERNION"
            )
        link = world.settings.link.model_copy(update={"system_id": aircraft.system_id})
        world.settings = world.settings.model_copy(update={"link": link})
        await _take_off(stack, aircraft, world, clock)
        yield aircraft


def _refuse_what_it_lacks(url: str, world: World) -> None:
    scenario = world.scenario
    try:
        parse_address(url)
    except ValueError as error:
        raise UserError(f"--autopilot: {error}") from error
    lacking = OURS_ONLY & {fault.kind for fault in scenario.faults}
    lacking |= {"a gimbal"} if world.settings.gimbal.kind != "none" else set()
    lacking |= {"a slope"} if world.terrain.rise(0j) else set()
    lacking |= {"ArduPilot"} if scenario.autopilot != "px4" else set()
    if lacking:
        raise UserError(
            f"PX4's own simulator cannot give this scenario {', '.join(sorted(lacking))}"
        )


async def _take_off(
    stack: AsyncExitStack, aircraft: SitlAircraft, world: World, clock: Callable[[], float]
) -> None:
    from mavsdk.asyncio import ComponentType, Configuration, Mavsdk
    from mavsdk.asyncio.plugins.action import ActionAsync, ActionError
    from mavsdk.asyncio.plugins.manual_control import ManualControlAsync
    from mavsdk.asyncio.plugins.param import ParamAsync
    from mavsdk.logging import log_subscribe

    log_subscribe(lambda *_: True)  # or else it prints among the scores
    configuration = Configuration.create_with_component_type(ComponentType.GROUND_STATION)
    mavsdk = await stack.enter_async_context(Mavsdk(configuration))
    await mavsdk.add_any_connection(f"udpin://{aircraft.pilot_url}")
    if not (system := await mavsdk.first_autopilot(CONNECT_S)):
        raise UserError("MAVSDK did not find PX4")
    action, sticks = ActionAsync(system), ManualControlAsync(system)
    up_m, heading_rad = world.hover()
    await _set_parameters(ParamAsync(system), world, up_m)

    turn = climb = 0.0

    async def hold_sticks() -> None:
        while True:
            if not world.has_fault("rc_loss", clock()):
                await sticks.set_manual_control_input(
                    aircraft.pilot.stick(clock()), 0.0, 0.5 + climb, turn
                )
            await asyncio.sleep(0.04)

    stack.callback(asyncio.create_task(hold_sticks()).cancel)
    stack.callback(aircraft.select, "land")
    try:
        async with asyncio.timeout(90):
            while aircraft.up_m < 0.5:
                with suppress(ActionError):  # until its estimator is ready
                    await action.takeoff()
                    await action.arm()
                    await asyncio.sleep(5)
                await asyncio.sleep(1)
            while aircraft.up_m < 2:
                await asyncio.sleep(0.1)
            await sticks.start_position_control()
            while (
                abs(error_rad := wrap_rad(heading_rad - aircraft.yaw_rad)) > 0.1
                or abs(up_m - aircraft.up_m) > 0.3
            ):
                turn = math.copysign(0.35, error_rad) * (abs(error_rad) > 0.1)
                climb = clamp(
                    (up_m - aircraft.up_m) / 8 + math.copysign(0.12, up_m - aircraft.up_m),
                    -0.5,
                    0.5,
                )
                await asyncio.sleep(0.05)
    except TimeoutError as error:
        raise UserError("PX4 did not take off within 90 s") from error
    turn = climb = 0.0
    await asyncio.sleep(2)
    aircraft.hovering = True


async def _set_parameters(parameters: Any, world: World, up_m: float) -> None:
    limits = world.settings.limits
    wanted = Px4.prepared(limits)
    wanted |= {
        "COM_RC_IN_MODE": 1,  # the pilot's sticks come over MAVLink
        "SIH_KDV": DRAG_PER_S,
        "MIS_TAKEOFF_ALT": float(up_m),
        "MPC_XY_VEL_MAX": max(12.0, limits.speed_mps),
    }
    for name, value in wanted.items():
        await (parameters.set_param_int if isinstance(value, int) else parameters.set_param_float)(
            name, value
        )
