"""Selects, sets the distance and films from the RC transmitter alone. No I/O."""

import math
from collections.abc import Callable

from skytrack.geometry import Box, clamp
from skytrack.messages.flight import Adjust, Decision, Inputs, Notice, Order, State
from skytrack.messages.vision import Scene, Selection
from skytrack.settings.operator import RcSettings

LOW_US, HIGH_US = 1300, 1700
VALID_US = range(800, 2200)  # MAVLink reports a channel that is not in use as 0 or 65535
KNOB_M = (6.0, 40.0)
KNOB_NOISE_US = 15
CENTRE = 0.25  # of the frame's longer side
FRESH_S = 1.0
SECOND_THOUGHT_S = 1.0


class Transmitter:
    """Only movement counts: where a switch or knob stood at start-up or RC loss does nothing."""

    def __init__(
        self,
        settings: RcSettings,
        submit: Callable[[Selection | Order | Adjust], None],
        film: Callable[[bool], None],
        tell: Callable[[Notice], None],
    ) -> None:
        self._rc = settings
        self._submit, self._film, self._tell = submit, film, tell
        self._switches: dict[int | None, bool] = {}
        self._knob_us: int | None = None
        self._scene: Scene | None = None
        self._selected_s = -math.inf

    def step(self, now_s: float, inputs: Inputs, decision: Decision) -> None:
        if scene := inputs.scene:
            if self._scene and scene.subject_id != self._scene.subject_id:
                self._selected_s = now_s
            self._scene = scene
        telemetry = inputs.telemetry
        if not telemetry or not telemetry.rc_live:
            self._switches, self._knob_us = {}, None
            return
        pulses_us = telemetry.rc_channels_us
        if self._flipped(pulses_us, self._rc.select_channel):
            self._choose(now_s, decision)
        if (on := self._flipped(pulses_us, self._rc.record_channel)) is not None:
            self._film(on)
        if knob_us := _pulse_us(pulses_us, self._rc.distance_channel):
            self._knob_us = self._knob_us or knob_us
            if abs(knob_us - self._knob_us) > KNOB_NOISE_US:
                self._knob_us, (near_m, far_m) = knob_us, KNOB_M
                share = clamp((knob_us - 1000) / 1000, 0, 1)
                self._submit(Adjust(distance_m=round(near_m + share * (far_m - near_m), 1)))

    def _flipped(self, pulses_us: tuple[int, ...], channel: int | None) -> bool | None:
        """The switch's new position, if it has just moved."""
        pulse_us = _pulse_us(pulses_us, channel)
        if not pulse_us or LOW_US <= pulse_us <= HIGH_US:
            return None
        on = pulse_us > HIGH_US
        before, self._switches[channel] = self._switches.get(channel, on), on
        return None if on == before else on

    def _choose(self, now_s: float, decision: Decision) -> None:
        scene = self._scene
        if not scene or now_s - scene.exposed_at_s > FRESH_S:
            self._tell(Notice("cannot select: no video"))
            return
        middle = scene.size[0] / 2, scene.size[1] / 2
        reach_px = CENTRE * max(scene.size)

        def off_centre_px(box: Box) -> float:
            return math.dist(box.centre, middle)

        if scene.lock:
            reach_px = min(reach_px, off_centre_px(scene.lock.box))
        # The pilot sees no boxes, so only what the detector is sure of is offered.
        central = [c for c in scene.candidates if c.confirmed and off_centre_px(c.box) < reach_px]
        if central:
            chosen = min(central, key=lambda candidate: off_centre_px(candidate.box))
            self._selected_s = now_s
            self._submit(Selection(scene.frame_index, candidate_id=chosen.id))
            engaged = decision.state not in (State.STANDBY, State.MANUAL)
            self._tell(Notice(f"selected a {chosen.label}" + "; flip again to follow" * engaged))
        elif not scene.lock:
            self._tell(Notice("cannot select: nothing at the centre"))
        elif decision.awaits_go and now_s - self._selected_s >= SECOND_THOUGHT_S:
            self._submit(Order("go"))


def _pulse_us(pulses_us: tuple[int, ...], channel: int | None) -> int | None:
    if channel and channel <= len(pulses_us) and pulses_us[channel - 1] in VALID_US:
        return pulses_us[channel - 1]
    return None
