"""From `link.url` to a kind of aircraft."""

from skytrack.io.vehicles.vehicle import Traits, Vehicle
from skytrack.settings import Settings

MAVLINK = Traits(has_position=True, has_transmitter=True, carries_computer=True)
TELLO = Traits(has_position=False, has_transmitter=False, carries_computer=False)


def traits_of(settings: Settings) -> Traits:
    return TELLO if settings.link.is_tello else MAVLINK


def vehicle_for(settings: Settings) -> Vehicle:
    # Imported here, since whoever needs only the traits should not wait for pymavlink.
    from skytrack.io.vehicles.mavlink.vehicle import MavlinkVehicle
    from skytrack.io.vehicles.tello.vehicle import TelloVehicle

    return (TelloVehicle if settings.link.is_tello else MavlinkVehicle)(settings)
