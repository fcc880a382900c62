"""The patch colour group feature: a mixture of four Gaussians for each patch of 6×6 pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skytrack.geometry import Floats, Image

PATCH_PX = 6
GROUPS = 4
RIM = 2  # patches of background round the subject
# Noise alone gives dark pixels any hue and full saturation, unless brightness has a floor.
DARK = 40.0


def _planes(image: Image) -> Image:
    """Hue and saturation as the two axes of the colour wheel, and brightness.

    Hue is an angle, so a mixture over hue itself would split red in two, and would take the random
    hues of grey for groups. The paper leaves brightness out, but then cannot see a grey subject.
    """
    blue, green, red = (plane.astype(np.float32) for plane in cv2.split(image))
    value = np.maximum(np.maximum(blue, green), red)
    gain = 128 / (value + DARK)
    across, up = (red - (green + blue) / 2) * gain, (green - blue) * (0.866 * gain)
    return np.stack((across + 128, up + 128, value)).astype(np.uint8)


def _seeds(values: Image) -> Floats:
    """K-means++ with the paper's rule: each new centre is the value farthest from those so far."""

    def farthest(distances: Image) -> Image:
        # With the value in the low byte, one maximum finds both the distance and its owner.
        return np.asarray((distances.astype(np.uint16) << 8 | values).max(axis=0), np.uint8)

    low, high = values.min(axis=0), values.max(axis=0)
    distances = np.minimum(values - low, high - values)
    third = farthest(distances)
    apart = np.maximum(values, third) - np.minimum(values, third)
    fourth = farthest(np.minimum(distances, apart))
    return np.array((low, np.minimum(third, fourth), np.maximum(third, fourth), high), np.float32)


def colour_groups(image: Image) -> Floats:
    """Rows×columns×features: for each plane, the groups' rising means, and their deviations."""
    rows, columns = image.shape[0] // PATCH_PX, image.shape[1] // PATCH_PX
    planes = _planes(image).reshape(-1, PATCH_PX, columns, PATCH_PX)
    values = planes.transpose(1, 3, 0, 2).reshape(PATCH_PX**2, -1)
    seeds = _seeds(values)
    # On a line, the nearest centre is found by the midpoints between centres.
    totals = np.zeros((3, GROUPS + 1, values.shape[1]), np.float32)
    squared = np.square(values, dtype=np.uint16)
    for group, edge in enumerate((*(seeds[:-1] + seeds[1:]) / 2, seeds[-1]), 1):
        below = (values <= edge.astype(np.uint8)).view(np.uint8)
        totals[0, group] = below.sum(axis=0, dtype=np.uint8)
        totals[1, group] = (below * values).sum(axis=0, dtype=np.uint16)
        totals[2, group] = (below * squared).sum(axis=0, dtype=np.uint32)
    counts, sums, squares = totals[:, 1:] - totals[:, :-1]
    # A plain patch leaves groups empty. Counting each seed once more keeps them at their seeds.
    means = (sums + seeds) / (counts + 1)
    deviations = np.sqrt(np.abs((squares + seeds**2) / (counts + 1) - means**2))
    groups = np.concatenate((means, deviations)).reshape(-1, rows, columns)
    return np.ascontiguousarray(groups.transpose(1, 2, 0))


def squared_distances(some: Floats, others: Floats) -> Floats:
    """Between each pair of patches. The paper sums plain differences; squares need one product."""
    left = np.column_stack((-2 * some, (some * some).sum(axis=1), np.ones_like(some[:, 0])))
    right = np.column_stack((others, np.ones_like(others[:, 0]), (others * others).sum(axis=1)))
    apart = left @ right.T
    return np.asarray(np.abs(apart, out=apart))


def without_background(groups: Floats) -> NDArray[np.bool]:
    """Which patches inside the rim are the subject's, by scans from all four sides."""

    def from_start(patches: Floats) -> NDArray[np.bool]:
        # How much the rim's two patches differ is how much the background varies on that line.
        apart = np.abs(patches[: (len(patches) + 1) // 2] - patches[RIM - 1]).sum(axis=2)
        return np.logical_or.accumulate(apart[RIM:] > apart[0] + apart[0].mean())

    def from_both_ends(patches: Floats) -> NDArray[np.bool]:
        patches = patches[:, RIM:-RIM]
        found = np.zeros((len(patches) - 2 * RIM, patches.shape[1]), bool)
        first, last = from_start(patches), from_start(patches[::-1])
        found[: len(first)] = first
        found[-len(last) :] |= last[::-1]
        return found

    return from_both_ends(groups) & from_both_ends(groups.swapaxes(0, 1)).T
