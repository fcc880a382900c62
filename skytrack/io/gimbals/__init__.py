"""What carries the camera. Like the link, these do no I/O of their own."""

from skytrack.io.gimbals.mavlink import MavlinkGimbal
from skytrack.io.gimbals.mount import Mount
from skytrack.io.gimbals.servo import ServoGimbal
from skytrack.io.gimbals.siyi import SiyiGimbal

MOUNTS: dict[str, type[Mount]] = {
    "none": Mount,
    "mavlink": MavlinkGimbal,
    "siyi": SiyiGimbal,
    "servo": ServoGimbal,
}
