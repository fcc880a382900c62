"""The autopilots that speak MAVLink."""

from skytrack.io.mavlink.wire import mav
from skytrack.io.vehicles.ardupilot import ArduCopterFlavour
from skytrack.io.vehicles.mavlink.flavour import Flavour
from skytrack.io.vehicles.px4 import Px4Flavour

# By the `autopilot` field of their heartbeat.
FLAVOURS: dict[int, type[Flavour]] = {
    mav.MAV_AUTOPILOT_PX4: Px4Flavour,
    mav.MAV_AUTOPILOT_ARDUPILOTMEGA: ArduCopterFlavour,
}
BY_KIND = {flavour.kind: flavour for flavour in FLAVOURS.values()}
