"""Puts the detector's answer right before anything is built on it."""

from collections.abc import Sequence
from dataclasses import replace

from skytrack.geometry import Box
from skytrack.messages.vision import Detection, Detections, Window
from skytrack.subjects import KINDS
from skytrack.vision.crops import share_inside


def whole_and_cut(detections: Detections, whole: Box) -> tuple[list[Detection], list[Detection]]:
    """The whole objects, with riders on their bikes, and those that a window's edge has cut."""
    found: list[Detection] = []
    cut: list[Detection] = []
    for each in detections.found:
        if each.box.area > 0 and share_inside(each.box, whole) > 0.3:
            held = any(_holds(window, each, whole) for window in detections.windows)
            (found if held else cut).append(each)
    people = [each.box for each in found if each.label == "person"]
    return [_ridden(each, people) if each.label == "bike" else each for each in found], cut


def _holds(window: Window, detection: Detection, whole: Box) -> bool:
    margin, (x, y, w, h) = 2 / window.zoom, detection.box
    padded = Box(x - margin, y - margin, w + 2 * margin, h + 2 * margin).intersection(whole)
    inside = share_inside(padded, window.region) > 0.999
    return inside and window.aerial == KINDS[detection.label].aerial


def _ridden(bike: Detection, people: Sequence[Box]) -> Detection:
    """A bike's box takes in its rider, so that its height does not depend on what was found."""
    box = bike.box
    rider = max(people, key=lambda person: share_inside(person, box), default=None)
    if not rider or share_inside(rider, box) < 0.3 or rider.y > box.centre[1]:
        return bike
    return replace(bike, box=box.union(rider))
