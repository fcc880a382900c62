"""Simulated autopilots. Each speaks MAVLink as the real one does."""

from skytrack_sim.autopilots.arducopter import ArduCopter
from skytrack_sim.autopilots.base import Autopilot
from skytrack_sim.autopilots.px4 import Px4

AUTOPILOTS: dict[str, type[Autopilot]] = {"px4": Px4, "ardupilot": ArduCopter}
