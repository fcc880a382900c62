"""A drone is taken unasked only if it is shown to fly, and no other could be meant."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from skytrack.geometry import Pose
from skytrack.messages.vision import Frame
from skytrack.subjects import Label
from skytrack.vision.flight_check import FlightCheck
from skytrack.vision.lock.method import Detected
from skytrack.vision.mot.tracker import Track

# Wisps of cloud are detected as small, faint drones. One that is under this share of the width, and
# under this score, is no rival unless it too is confirmed and shown to fly.
SPECK_SHARE, SPECK_SCORE = 0.5, 0.55


class SelfPick:
    def __init__(self, label: Label) -> None:
        self._label = label
        self._checks: WeakKeyDictionary[Track, FlightCheck] = WeakKeyDictionary()

    def prospect_id(self, tracks: Sequence[Track]) -> int | None:
        fitting = [each for each in tracks if each.may_be(self._label) and each.confirmed]
        return max(fitting, key=lambda each: each.score).id if fitting else None

    def see(
        self, frame: Frame, pose: Pose, found: Detected, tracks: Sequence[Track]
    ) -> Track | None:
        """Takes in a frame's detections. Returns the track to follow, if there is one."""
        flying = []
        for detection, track in found:
            if track and track.label == self._label:
                check = self._checks.setdefault(track, FlightCheck())
                if check.see(detection.box, frame, pose) and track.confirmed:
                    flying.append(track)
        if len(flying) != 1:
            return None
        fitting = [track for track in tracks if track.may_be(self._label)]
        rivals = [track for track in fitting if not _is_speck(track, flying[0])]
        return flying[0] if rivals == flying else None


def _is_speck(track: Track, beside: Track) -> bool:
    return track.filter.w < SPECK_SHARE * beside.filter.w and track.score < SPECK_SCORE
