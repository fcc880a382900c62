"""Who must be kept clear of, by how much, and on what evidence.

A hazard may be doubtful, and only limits closing. A threat is firm, and may be given way to.
"""

from collections.abc import Iterator
from dataclasses import replace

from skytrack.geometry import ZERO, along, horizontal, unit
from skytrack.history import between_points
from skytrack.messages.flight import FRESH_S, Hazard, Telemetry, Threat
from skytrack.settings.flight import SAFE_FLOOR_M, LimitSettings
from skytrack.subjects import KINDS, Label
from skytrack.world.model import WorldModel
from skytrack.world.subject import PREDICT_S, Motion, Whereabouts

SEPARATION_M, DRONE_SEPARATION_M = 5.0, 3.0
STRAY_MPS, STRAY_M = 2.0, 1.5  # how fast and how far the guard round a lost subject widens
WALKS_MPS = 1.6
DRONE_TURN_IN_S = 1.7  # in a tight turn, the estimate of its range lags by this much
SWERVE_M = 1.5  # the more room that a drone gets as it comes, since it may turn in or speed up
FIRM_AFTER_S, FIRM_FOR_S = 0.7, 2.0  # of being seen, and then of not being seen
COMING_SIGMAS = 2.5  # a slower approach may be only the noise in the subject's range


def separation_m(detected_as: Label | None) -> float:
    """The least distance from something, by the class that the detector has confirmed."""
    return DRONE_SEPARATION_M if detected_as == "drone" else SEPARATION_M


def hazards(
    now_s: float,
    world: WorldModel,
    aircraft: Telemetry,
    motion: Motion | None,
    limits: LimitSettings,
) -> Iterator[Hazard]:
    high_floor = limits.floor_m >= SAFE_FLOOR_M
    for each in world.bystanders.at(now_s):
        observation, likely = each.observation, each.position_at(now_s)
        near = between_points(each.eye_ned_m, likely, observation.least_share)
        if KINDS[observation.label].aerial:
            counts = each.confirmed
        elif high_floor:
            # The floor keeps clear of whoever stands on the ground. This one may be on a roof,
            # unless it moves along with us, as a far tree does that is taken for a near person.
            steady = each.seen_s - each.first_s >= FIRM_AFTER_S
            near, counts = likely, each.confirmed and steady and abs(each.velocity_mps) < WALKS_MPS
        else:
            counts = each.confirmed or observation.standing
        if counts:
            velocity = each.velocity_at(now_s)
            yield Hazard(near, likely, separation_m(observation.label), velocity, "bystander")

    yield from map(_hazard, world.former_places(now_s))
    subject = world.subject
    if not (subject and motion):
        return
    under_us = high_floor and not subject.kind.aerial
    if world.misfit and now_s - world.misfit[0] < FRESH_S and not under_us:
        yield _hazard(world.misfit[1])
    unseen_s = now_s - world.sighted_s - FRESH_S
    if unseen_s > 0 and (last_place := world.last_place()):
        # It may have stopped as it vanished, or turned and come on below the frame.
        strayed_m = 0.0 if under_us else min(STRAY_MPS * unseen_s, STRAY_M)
        yield _hazard(last_place, strayed_m)
    if now_s - subject.exposed_at_s < PREDICT_S:
        motion = motion if subject.is_settled else replace(motion, velocity_ned_mps=ZERO)
        yield _hazard(subject.whereabouts(aircraft.position_ned_m, motion))


def _hazard(subject: Whereabouts, strayed_m: float = 0.0) -> Hazard:
    keep_m = separation_m(subject.detected_as) + strayed_m
    hazard = Hazard(subject.near_ned_m, subject.likely_ned_m, keep_m, subject.velocity_ned_mps)
    return replace(hazard, turn_in_s=DRONE_TURN_IN_S) if subject.detected_as == "drone" else hazard


def threats(
    now_s: float, world: WorldModel, aircraft: Telemetry, motion: Motion | None
) -> Iterator[Threat]:
    for each in world.bystanders.at(now_s):
        label, steady = each.observation.label, each.seen_s - each.first_s >= FIRM_AFTER_S
        firm = each.confirmed and each.observation.standing and each.observation.whole and steady
        if firm and now_s - each.seen_s < FIRM_FOR_S and not KINDS[label].aerial:
            motion_of = each.position_at(now_s), each.velocity_at(now_s)
            yield Threat("bystander", *motion_of, separation_m(label))

    subject = world.subject
    if not (subject and motion and subject.ranged_for_s >= FIRM_AFTER_S):
        return
    if now_s - subject.ranged_s > FIRM_FOR_S:
        return
    position, velocity = motion.position_ned_m, subject.trusted(motion).velocity_ned_mps
    towards_us = unit(horizontal(aircraft.position_ned_m) - horizontal(position))
    keep_m = separation_m(subject.detected_as)
    if along(horizontal(velocity), towards_us) < COMING_SIGMAS * subject.closing_sigma_mps:
        velocity = ZERO
    elif subject.kind.aerial:
        # That it comes is firm, and so is when. The room that it needs is that of the smallest.
        position = between_points(aircraft.position_ned_m, position, subject.least_share)
        velocity = between_points(aircraft.velocity_ned_mps, velocity, subject.least_share)
        keep_m += SWERVE_M
    yield Threat("subject", position, velocity, keep_m)
