"""Turns what the operator marked, on a frame that may be old, into a box in the newest frame."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

import cv2

from skytrack.geometry import Array, Box, Image
from skytrack.kalman import moved
from skytrack.messages.vision import Frame, Refused, Selection
from skytrack.vision.crops import crop, frame_box, scaled, share_inside
from skytrack.vision.overlap import same_box

KEPT_S = 2.0
KEPT_FRAMES = 64
SMALLEST_PX = 2.0
# A finger lands this share of the frame's width from where it was aimed.
REACH = 0.015
SUBJECT = 0  # the id under which the locked subject can be clicked


@dataclass(slots=True)
class PastFrame:
    index: int
    time_s: float
    whole: Box
    small: Image
    motion: Array  # from the frame before
    boxes: dict[int, Box] = field(default_factory=dict)


class FrameHistory:
    def __init__(self) -> None:
        self._frames: deque[PastFrame] = deque(maxlen=KEPT_FRAMES)

    def add(self, frame: Frame, small: Image, motion: Array) -> None:
        whole = frame_box(frame.image)
        self._frames.append(PastFrame(frame.index, frame.exposed_at_s, whole, small, motion))
        while frame.exposed_at_s - self._frames[0].time_s > KEPT_S:
            self._frames.popleft()

    def show(self, boxes: dict[int, Box]) -> None:
        """Notes the objects that the operator can see in the newest frame, by id."""
        self._frames[-1].boxes = boxes

    def resolve(self, selection: Selection) -> tuple[Box, int | None]:
        """The box now, and the id of the object if it is a known one."""
        now = self._frames[-1]
        if (chosen := selection.candidate_id) is None:
            since = self._since(selection.frame_index)
            if selection.box:
                return self._drawn(_put_right(selection.box, since[0].whole), since)
            chosen = _under(selection.point or (math.nan, math.nan), since[0])
        if chosen not in now.boxes:
            raise Refused("that object is no longer in view")
        return now.boxes[chosen], chosen

    def _since(self, index: int | None) -> list[PastFrame]:
        frames = list(self._frames)
        if index is None:
            return frames[-1:]
        if not frames[0].index <= index <= frames[-1].index:
            raise Refused("the picture that it was made on is too old")
        return frames[sum(past.index <= index for past in frames) - 1 :]

    def _drawn(self, box: Box, since: list[PastFrame]) -> tuple[Box, int | None]:
        shown, now = since[0].boxes, since[-1].boxes
        best = max(shown, key=lambda number: shown[number].iou(box), default=None)
        if best is not None and same_box(shown[best], box, aerial=False) and best in now:
            return now[best] if len(since) > 1 else box, best
        for before, after in pairwise(since):
            box = _carried(box, before, after)
            if share_inside(box, after.whole) < 0.3:
                raise Refused("that object is no longer in view")
        return box, None


def _put_right(box: Box, whole: Box) -> Box:
    if not math.isfinite(sum(box)):
        raise Refused("the box is not made of finite numbers")
    box = Box(min(box.x, box.x + box.w), min(box.y, box.y + box.h), abs(box.w), abs(box.h))
    if min(box.w, box.h) < SMALLEST_PX:
        raise Refused(f"the box is empty: each side needs {SMALLEST_PX:.0f} pixels")
    inside = box.intersection(whole)
    if min(inside.w, inside.h) < SMALLEST_PX:
        raise Refused(f"the box lies off the {whole.w:.0f}×{whole.h:.0f} frame")
    return inside


def _under(point: tuple[float, float], past: PastFrame) -> int:
    x, y = point
    if not (0 <= x <= past.whole.w and 0 <= y <= past.whole.h):
        raise Refused("the point lies off the frame")
    reach = REACH * past.whole.w
    near = {
        number: math.dist(point, box.centre)
        for number, box in past.boxes.items()
        if box.x - reach <= x <= box.x + box.w + reach
        and box.y - reach <= y <= box.y + box.h + reach
    }
    if not near:
        raise Refused("nothing is detected at that point; draw a box around the subject")
    return min(near, key=near.__getitem__)


def _carried(box: Box, before: PastFrame, after: PastFrame) -> Box:
    """Follows a box through one frame, by matching its pixels."""

    def piece(past: PastFrame, region: Box, side_px: int) -> Image:
        zoom = past.small.shape[1] / past.whole.w
        return crop(past.small, Box(*(value * zoom for value in region)), (side_px, side_px))

    guess = moved(box, after.motion)
    misfit = cv2.matchTemplate(
        piece(after, scaled(guess, 2), 64), piece(before, box, 32), cv2.TM_SQDIFF
    )
    if misfit.min() == misfit[16, 16]:
        return guess
    column, row = cv2.minMaxLoc(misfit)[2]
    return guess._replace(
        x=guess.x + (column - 16) * guess.w / 32, y=guess.y + (row - 16) * guess.h / 32
    )
