"""Whether two boxes are of the same thing."""

from skytrack.geometry import Box, clamp


def same_box(a: Box, b: Box, aerial: bool) -> bool:
    """They overlap well, or one lies inside the other and is not far smaller."""
    inside = a.intersection(b).area / min(a.area, b.area)
    return a.iou(b) > 0.35 or (inside > 0.8 and a.iou(b) > (0.03 if aerial else 0.15))


def overlap(a: Box, b: Box, aerial: bool) -> float:
    """From 0 to 1. People mark small aircraft loosely, so there a box inside another agrees."""
    shared = a.intersection(b).area
    if not shared:
        return 0.0
    iou = shared / (a.area + b.area - shared)
    inside = shared / min(a.area, b.area) if aerial and iou > 0.03 else 0.0
    return clamp((iou - 0.2) / 0.4, inside, 1)
