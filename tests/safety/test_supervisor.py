from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skytrack.io.vehicles import px4
from skytrack.io.vehicles.mavlink.link import PREFIX
from skytrack.messages.flight import Adjust, Finding, ModeReport, Order, Preflight, State, Telemetry
from skytrack.safety.rules import ENGAGED, RULES
from skytrack.safety.supervisor import Outlook, Supervisor
from skytrack.settings.flight import LostSettings

POSITION = ModeReport("Position", obeys=False, wanted=False)
OFFBOARD = ModeReport("Offboard", obeys=True, wanted=True)
FAILSAFE = ModeReport("Return", obeys=False, wanted=True)
STICKS = ModeReport("Guided", obeys=False, wanted=True, overridden=True)
PASSED = Preflight((Finding("link", "ok", ""), Finding("disk", "warning", "")))
BLOCKED = Preflight((Finding("camera", "blocks", ""),))
AIRCRAFT = Telemetry(0.0, (0, 0, -10), (0, 0, 0), (1, 0, 0, 0), px4.DYNAMICS)


class Bench:
    def __init__(self, **lost):
        self.supervisor = Supervisor(LostSettings(**lost))
        self.now_s, self.told = 0.0, []
        self.outlook = Outlook(AIRCRAFT, "follow", has_subject=True)
        self.sees = self.has_picture = True

    def run(self, *events, for_s=0.1, **outlook):
        self.outlook = replace(self.outlook, **outlook)
        for _ in range(round(for_s / 0.1)):
            self.now_s += 0.1
            if self.has_picture:
                self.outlook = replace(self.outlook, pictured_s=self.now_s)
                if self.sees:
                    self.outlook = replace(self.outlook, sighted_s=self.now_s)
            self.supervisor.obey(self.now_s, events)
            self.told += [n.text for n in self.supervisor.step(self.now_s, events, self.outlook)]
            events = ()
        return self.supervisor.state, self.supervisor.stream, self.supervisor.hand_over

    def engage(self):
        self.run(PASSED, POSITION, for_s=1.3)
        return self.run(OFFBOARD)


@pytest.fixture
def flying():
    bench = Bench()
    assert bench.engage() == (State.FOLLOWING, "own", False)
    return bench


def test_every_message_fits_a_statustext():
    for rule in RULES.values():
        cause = rule.cause.format(mode="Stabilized", hindrance="preflight: stream-loss timeout")
        assert len(f"{PREFIX}{rule.target}: {cause}") <= 50


def test_it_offers_a_stream_only_once_the_mode_is_known_and_preflight_has_passed():
    bench = Bench()
    assert bench.run(POSITION)[1] == "none"
    assert bench.run(PASSED)[1] == "zero"
    assert bench.run(BLOCKED)[1] == "none"
    assert Bench().run(PASSED)[1] == "none"
    assert Bench().run(PASSED, POSITION, level="shadow")[1] == "none"


def test_a_switch_that_is_already_on_must_go_off_and_on():
    bench = Bench()
    assert bench.run(PASSED, OFFBOARD, for_s=3) == (State.STANDBY, "none", False)
    assert bench.supervisor.cause == "switch off and on again"
    assert bench.engage()[0] is State.FOLLOWING


def test_offboard_just_after_the_stream_starts_is_not_consent():
    bench = Bench()
    bench.run(PASSED, POSITION, for_s=0.5)
    assert bench.run(OFFBOARD, for_s=2) == (State.STANDBY, "none", False)


@pytest.mark.parametrize(
    ("aircraft", "reason"),
    [
        ({"flying": False}, "not flying"),
        ({"rc_live": False}, "no RC"),
        ({"position_valid": False}, "no valid position"),
    ],
)
def test_a_refused_switch_is_not_kept_for_later(aircraft, reason):
    bench = Bench()
    bench.run(aircraft=replace(AIRCRAFT, **aircraft))
    bench.engage()
    assert f"not engaged: {reason}" in bench.told
    assert bench.run(OFFBOARD, aircraft=AIRCRAFT, for_s=2) == (State.STANDBY, "none", False)


@pytest.mark.parametrize(
    ("events", "outlook", "result", "cause"),
    [
        ([POSITION], {}, (State.MANUAL, "zero", False), "mode changed to Position"),
        ([FAILSAFE], {}, (State.MANUAL, "none", False), "autopilot went to Return"),
        ([FAILSAFE, OFFBOARD], {}, (State.MANUAL, "none", False), "autopilot went to Return"),
        ([STICKS], {}, (State.MANUAL, "zero", True), "pilot took over"),
        ([], {"aircraft": None}, (State.STANDBY, "none", False), "no telemetry"),
        (
            [],
            {"aircraft": replace(AIRCRAFT, rc_live=False)},
            (State.MANUAL, "zero", False),
            "RC lost",
        ),
        (
            [],
            {"aircraft": replace(AIRCRAFT, position_valid=False)},
            (State.MANUAL, "zero", True),
            "no valid position",
        ),
        (
            [],
            {"aircraft": replace(AIRCRAFT, flying=False)},
            (State.MANUAL, "none", False),
            "not flying",
        ),
        ([Order("shut_down")], {}, (State.STANDBY, "zero", True), "shutting down"),
        (
            [Order("shut_down"), POSITION],
            {},
            (State.MANUAL, "zero", False),
            "mode changed to Position",
        ),
        ([], {"level": "shadow"}, (State.STANDBY, "zero", True), "level is shadow"),
    ],
)
def test_each_way_in_which_control_ends(flying, events, outlook, result, cause):
    assert flying.run(*events, **outlook) == result
    assert flying.told[-1] == f"{result[0]}: {cause}"
    assert flying.run(for_s=1.2)[2] is False


def test_after_a_stall_it_is_silent_until_the_pilot_has_chosen_another_mode(flying):
    flying.now_s += 5
    assert flying.run(POSITION, OFFBOARD, for_s=3) == (State.MANUAL, "none", False)
    assert flying.engage()[0] is State.FOLLOWING


def test_a_lost_subject_is_coasted_for_searched_for_and_given_up(flying):
    flying.sees = False
    assert flying.run(for_s=0.6)[0] is State.COASTING
    assert flying.run(for_s=0.6)[0] is State.SEARCHING
    assert flying.run(for_s=30)[0] is State.HOLDING
    flying.sees = True
    assert flying.run()[0] is State.HOLDING
    assert flying.run(Order("go"))[0] is State.FOLLOWING


def test_without_a_picture_it_holds_and_does_not_spin(flying):
    flying.has_picture = False
    assert flying.run(for_s=1.2)[0] is State.HOLDING


def test_it_hands_over_when_lost_if_so_set():
    bench = Bench(action="hand_over")
    bench.engage()
    bench.sees = False
    assert bench.run(for_s=1.2) == (State.MANUAL, "zero", True)


@pytest.mark.parametrize(("may_seek", "state"), [(True, State.SEARCHING), (False, State.HOLDING)])
def test_it_looks_for_a_first_subject_only_if_it_may_pick_one(may_seek, state):
    bench = Bench()
    bench.sees = False
    bench.run(has_subject=False, may_seek=may_seek)
    assert bench.engage()[0] is state


def test_stop_outlasts_a_new_engagement_and_a_new_selection_does_not(flying):
    flying.supervisor.await_go()
    assert flying.run(Adjust())[0] is State.HOLDING
    assert flying.engage()[0] is State.FOLLOWING
    assert flying.run(Order("stop"), Order("unknown"))[0] is State.HOLDING
    assert flying.engage()[0] is State.HOLDING
    assert flying.supervisor.awaits_go
    assert flying.run(Order("go"))[0] is State.FOLLOWING


def test_a_selection_before_the_switch_needs_no_go():
    bench = Bench()
    bench.supervisor.await_go()
    assert not bench.supervisor.awaits_go


STEPS = st.tuples(
    st.lists(
        st.sampled_from(
            [POSITION, OFFBOARD, FAILSAFE, STICKS, PASSED, BLOCKED, Order("go"), Order("stop")]
        ),
        max_size=3,
    ),
    st.sampled_from([AIRCRAFT] * 4 + [None, replace(AIRCRAFT, rc_live=False)]),
    st.booleans(),
    st.sampled_from([0, 0, 0, 3]),
)


@settings(max_examples=300)
@given(st.lists(STEPS, max_size=25), st.sampled_from([POSITION, FAILSAFE, STICKS]))
def test_no_order_of_events_leaves_manual_without_the_pilot(steps, ending):
    bench = Bench()
    bench.engage()
    bench.run(ending)
    last = ending
    for events, aircraft, bench.sees, gap_s in steps:
        switched = False
        for report in (each for each in events if isinstance(each, ModeReport)):
            switched, last = switched or (report == OFFBOARD and not last.wanted), report
        before = bench.supervisor.state
        bench.now_s += gap_s
        state, stream, hand_over = bench.run(*events, aircraft=aircraft, for_s=0.6)
        if before is State.MANUAL and not switched:
            assert state is State.MANUAL
        assert (stream == "own") == (state in ENGAGED)
        assert last == OFFBOARD or state not in ENGAGED
        assert not hand_over or last in (OFFBOARD, STICKS)
