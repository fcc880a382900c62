"""Tells the subject from everything else that has been seen with it."""

import numpy as np
from scipy.linalg.lapack import dposv

from skytrack.geometry import Array, Floats
from skytrack.vision.embedding import COLOUR_LENGTH, COLOUR_SHARE, STRIPES, unit_rows
from skytrack.vision.pixel_maps import BINS

OWN_SLOTS, OTHER_SLOTS = 40, 56
SHARPNESS = 2.0
RIDGE = 0.1
SETTLE_S = 1.5


def _kernel(likeness: np.ndarray) -> Array:
    return np.asarray(np.exp(SHARPNESS * (likeness - 1)), dtype=float)


class IdentityClassifier:
    """A kernel ridge regression that gives 1 for the subject's embeddings and 0 for all others.

    Comparing with the subject alone cannot tell how alike is alike enough. Its neighbours and its
    background set that scale.
    """

    def __init__(self, first: Floats) -> None:
        slots = OWN_SLOTS + OTHER_SLOTS
        self._embeddings = np.zeros((slots, len(first)), np.float32)
        self._gram = np.zeros((slots, slots))
        self._stored_s = np.full(slots, np.nan)
        self._weights: Array | None = None
        self._settled = np.zeros(slots, bool)
        self._put(0, first, -np.inf)

    def scores(self, embeddings: Floats) -> Array:
        """For each embedding, its likeness by all that is known, and by all but the latest."""
        if self._weights is None:
            own = np.arange(len(self._embeddings)) < OWN_SLOTS
            known = ~np.isnan(self._stored_s)
            latest = own & (self._stored_s > np.nanmax(self._stored_s[own]) - SETTLE_S)
            self._settled = own & known & ~latest
            self._weights = np.zeros((len(own), 2))
            for column, used in enumerate((known, known & ~latest)):
                gram = self._gram.compress(used, 0).compress(used, 1)
                gram.flat[:: len(gram) + 1] += RIDGE
                self._weights[used, column] = dposv(gram.T, own[used].astype(float))[1]
        tints = self._embeddings[:, -COLOUR_LENGTH:] @ embeddings[:, -COLOUR_LENGTH:].T
        shapes = self._embeddings[:, :-COLOUR_LENGTH] @ embeddings[:, :-COLOUR_LENGTH].T
        likenesses = _kernel(tints + shapes).T @ self._weights
        return np.column_stack((likenesses, tints[self._settled].max(axis=0) / COLOUR_SHARE))

    def worst_stripes(self, embeddings: Floats) -> Array:
        """For each, the likeness in colour of its least alike part: top, middle or bottom."""
        own, theirs = (
            unit_rows(rows[:, -COLOUR_LENGTH:].reshape(-1, BINS)).reshape(-1, STRIPES, BINS)
            for rows in (self._embeddings[self._settled], embeddings)
        )
        return np.asarray(np.einsum("osb,tsb->tso", own, theirs).max(axis=2).min(axis=1), float)

    def learn_own(self, embedding: Floats, now_s: float) -> None:
        """The first embedding is the operator's word, and is never replaced."""
        self._put(self._least_needed(1, OWN_SLOTS, now_s), embedding, now_s)

    def learn_other(self, embedding: Floats, now_s: float) -> None:
        self._put(self._least_needed(OWN_SLOTS, len(self._embeddings), now_s), embedding, now_s)

    def forget_since(self, time_s: float) -> None:
        self._stored_s[self._stored_s > time_s] = np.nan
        self._weights = None

    def _least_needed(self, start: int, stop: int, now_s: float) -> int:
        """A free slot, or else an old embedding that another nearly repeats."""
        ages_s = now_s - self._stored_s[start:stop]
        if np.isnan(ages_s).any():
            return start + int(np.isnan(ages_s).argmax())
        nearest = (self._gram[start:stop, start:stop] - np.eye(stop - start)).max(axis=1)
        return start + int((nearest + 0.03 * np.log(ages_s.clip(0) + 0.01)).argmax())

    def _put(self, slot: int, embedding: Floats, now_s: float) -> None:
        self._embeddings[slot], self._stored_s[slot] = embedding, now_s
        self._gram[slot] = self._gram[:, slot] = _kernel(self._embeddings @ embedding)
        self._weights = None
