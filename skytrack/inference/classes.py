"""From the names that models give their classes to skytrack's."""

import unicodedata
from collections.abc import Sequence

from skytrack.subjects import KINDS, Label

_OTHER_NAMES: dict[Label, str] = {
    "drone": "uav quadcopter multicopter multirotor",
    "airplane": "aeroplane plane aircraft",
    "person": "people pedestrian human",
    "bike": "bicycle cyclist motorcycle motorbike motor",
    "car": "van",
    "truck": "bus lorry",
    "boat": "ship",
}
_LABELS = {name: label for label in KINDS for name in (label, *_OTHER_NAMES.get(label, "").split())}

# Of COCO's classes, only these first ones can be followed. Its birds and airplanes are large and
# near, so a COCO model stands in for the ground detector only.
_COCO = ("person", "bicycle", "car", "motorcycle", "", "bus", "", "truck", "boat")
COCO_NAMES = {80: _COCO + ("",) * 71, 90: _COCO + ("",) * 81, 91: ("", *_COCO) + ("",) * 81}


def label_of(name: str) -> Label | None:
    plain = unicodedata.normalize("NFKC", name).strip(" \t.").lower()
    return _LABELS.get(plain) or _LABELS.get(plain.removesuffix("s"))


def labels_of(names: Sequence[str]) -> list[Label | None]:
    """None for each class that is not followed."""
    return [
        label_of(name)
        for name in (COCO_NAMES.get(len(names), names) if "toothbrush" in names else names)
    ]
