"""The real-time stand-in for the aircraft that a flight's settings name."""

from skytrack_sim.realtime import Realtime
from skytrack_sim.tello.server import RealtimeTello
from skytrack_sim.world import Flight


def realtime_for(flight: Flight) -> Realtime:
    return (RealtimeTello if flight.settings.link.is_tello else Realtime)(flight)
