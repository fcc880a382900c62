from types import SimpleNamespace

import pytest

from skytrack.geometry import ZERO, Box
from skytrack.io.transmitter import Transmitter
from skytrack.io.vehicles import px4
from skytrack.messages.flight import Adjust, Decision, Inputs, Order, State, Telemetry
from skytrack.messages.vision import Candidate, Lock, Scene, Selection
from skytrack.settings.operator import RcSettings

DOUBTFUL, CENTRE, NEAR, EDGE = (Box.around(x, 360, 40, 40) for x in (640, 650, 800, 1200))


@pytest.fixture
def radio():
    radio = SimpleNamespace(sent=[], filmed=[], told=[], now_s=0.0)
    settings = RcSettings(select_channel=5, distance_channel=6, record_channel=7)
    transmitter = Transmitter(settings, radio.sent.append, radio.filmed.append, radio.told.append)

    def step(switch=1000, knob=1500, film=1000, boxes=(), lock=None, live=True, wait_s=0.1):
        radio.now_s += wait_s
        channels = (1500, 1500, 1500, 1500, switch, knob, film)
        telemetry = Telemetry(
            0, ZERO, ZERO, (1, 0, 0, 0), px4.DYNAMICS, rc_live=live, rc_channels_us=channels
        )
        candidates = tuple(
            Candidate(n, box, "person", 0.9, box != DOUBTFUL) for n, box in enumerate(boxes)
        )
        scene = Scene(
            9, radio.now_s, (1280, 720), None, lock and Lock(lock, "tracker", 1), candidates
        )
        decision = Decision(State.HOLDING, "", awaits_go=bool(lock))
        transmitter.step(radio.now_s, Inputs(telemetry, scene), decision)

    radio.step = step
    return radio


def test_one_flip_selects_the_most_central_and_a_later_one_follows(radio):
    radio.step()
    radio.step(2000, boxes=[EDGE, NEAR, CENTRE])
    radio.step(1000, lock=CENTRE)
    radio.step(2000, lock=CENTRE)  # a bounce
    radio.step(2000, lock=CENTRE, wait_s=5)
    assert radio.sent == [Selection(9, candidate_id=2)]
    radio.step(1000, lock=CENTRE)
    radio.step(2000, lock=CENTRE, boxes=[NEAR])
    assert radio.sent[1:] == [Order("go")]


def test_nothing_at_the_centre_selects_nothing(radio):
    radio.step()
    radio.step(2000, boxes=[EDGE, DOUBTFUL])
    assert not radio.sent
    assert "nothing at the centre" in radio.told[0].text


def test_positions_at_start_up_and_after_rc_loss_do_nothing(radio):
    radio.step(2000, 1900, 2000, boxes=[CENTRE])
    radio.step(1000, 1000, 1000, live=False)
    radio.step(2000, 1200, 2000, boxes=[CENTRE])
    radio.step(65535, 65535, 0, boxes=[CENTRE])
    radio.step(2000, 1208, 2000, boxes=[CENTRE])
    assert radio.sent == radio.filmed == []


def test_the_knob_sets_the_distance_and_a_switch_films(radio):
    for knob, film in [(1500, 1000), (990, 2000), (2010, 1500), (2005, 1000)]:
        radio.step(knob=knob, film=film)
    assert radio.sent == [Adjust(distance_m=6), Adjust(distance_m=40)]
    assert radio.filmed == [True, False]
