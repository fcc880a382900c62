"""Where a gimbal is to point."""

import cmath
import math

from skytrack.geometry import to_euler
from skytrack.guidance.placing import GIMBAL_VIEW_RAD
from skytrack.messages.flight import GimbalAim, Telemetry
from skytrack.world.subject import Motion

GIMBAL_LEAD_S = 0.15


def aim_at(aircraft: Telemetry, target: Motion | None, lead_s: float = GIMBAL_LEAD_S) -> GimbalAim:
    """At the target, a little ahead of it for a gimbal's lag; or with none, along the nose."""
    if not target:
        return GimbalAim(-GIMBAL_VIEW_RAD / 2, to_euler(aircraft.attitude)[2])
    north, east, down = (
        there - here + (its - ours) * lead_s
        for there, here, its, ours in zip(
            target.position_ned_m,
            aircraft.position_ned_m,
            target.velocity_ned_mps,
            aircraft.velocity_ned_mps,
            strict=True,
        )
    )
    return GimbalAim(-math.atan2(down, math.hypot(north, east)), cmath.phase(complex(north, east)))
