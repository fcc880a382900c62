from functools import cache
from itertools import islice

import pytest

from skytrack.evaluation.datasets import find_clips


@pytest.fixture(scope="module")
def footage(shared):
    """A real clip's first frames, and their labels."""

    @cache
    def read(name, count):
        (clip,) = find_clips(shared / "footage" / name)
        return list(islice(clip.frames(), count)), clip.truth[:count]

    return read
