"""The subject's outline, as in SiamMask: a mask branch on the Siamese tracker's backbone."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from skytrack.geometry import Box, Floats, Image
from skytrack.messages.vision import Frame, Lock
from skytrack.vision.crops import crop, scaled, share_inside
from skytrack.vision.trackers import RunNetwork

CONTEXT = 1.5
SIDE_PX, MASK_PX = 128, 64
LEAST_OVERLAP = 0.6
# Log odds. At 0, masks of real subjects come out 7% too small, because their limbs are in doubt.
LEVEL = -1.5


class Outline(NamedTuple):
    points: tuple[tuple[float, float], ...]
    centroid: tuple[float, float]
    box: Box


def branch_inputs(backbone: RunNetwork, patch: Image) -> tuple[Floats, Floats]:
    """The pixels, for the edges, and the backbone's features, for what belongs together."""

    def planes(image: np.ndarray) -> Floats:
        return np.asarray(image.transpose(2, 0, 1)[None], np.float32, order="C")

    small = cv2.resize(patch, (MASK_PX, MASK_PX), interpolation=cv2.INTER_AREA)
    return planes(small), backbone(planes(patch))[0]


def outline_of(mask: Image, region: Box) -> Outline | None:
    """Of the largest piece of a mask that covers `region`."""
    pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    edge = max(pieces, key=cv2.contourArea, default=None)
    if edge is None or not (moments := cv2.moments(edge))["m00"]:
        return None
    step = np.divide(region[2:], mask.shape[::-1])
    centroid = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    points = np.vstack((cv2.approxPolyDP(edge, 0.8, True)[:, 0], centroid))
    *corners, middle = ((x, y) for x, y in ((points + 0.5) * step + region[:2]).round(1).tolist())
    x, y, w, h = (np.tile(step, 2) * cv2.boundingRect(edge)).tolist()
    return Outline(tuple(corners), middle, Box(region.x + x, region.y + y, w, h))


class Outliner:
    def __init__(self, backbone: RunNetwork, branch: RunNetwork) -> None:
        self._backbone, self._branch = backbone, branch
        self._last: tuple[Frame, Outline | None] | None = None

    def find(self, image: Image, box: Box) -> Outline | None:
        region = scaled(box, CONTEXT)
        patch = crop(image, region, (SIDE_PX, SIDE_PX))
        (odds,) = self._branch(*branch_inputs(self._backbone, patch))
        mask = cv2.morphologyEx(
            (odds[0, 0] > LEVEL).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))
        )
        return outline_of(np.asarray(mask, np.uint8), region)

    def __call__(self, frame: Frame, lock: Lock, flying: bool) -> Lock:
        """In flight the box stays as it is: a mask that lacks the legs would overstate the range.

        In a recording, the mask's box replaces one that it nearly matches.
        """
        if lock.source == "kalman":
            return lock
        if not self._last or self._last[0] is not frame:  # a frame may be stepped twice
            self._last = frame, self.find(frame.image, lock.box)
        found = self._last[1]
        if not found or share_inside(found.box, lock.box) < 0.5:
            return lock
        box = lock.box if flying or found.box.iou(lock.box) < LEAST_OVERLAP else found.box
        return replace(lock, box=box, outline=found.points, centroid=found.centroid)
