"""A quick sample of the safety campaign. `skytrack sim random --runs 1000` is the whole of it."""

import json

import pytest

from skytrack.safety import gate
from skytrack_sim.campaign import Plan, score


def test_random_flights_with_faults_breach_nothing(skytrack):
    done = skytrack("sim", "random", "--runs", 16, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["breaches"], result["engaged"]) == (0, {}, 16)
    assert (
        result["range_rms_m"]["low"] < result["range_rms_m"]["mean"] < result["range_rms_m"]["high"]
    )


def test_without_the_gate_the_campaign_fails(monkeypatch):
    monkeypatch.setattr(gate, "admit", lambda desired, *_: (desired, ()))
    assert any(score(Plan("random").flight(seed)).breaches for seed in range(24))


def test_a_cluster_gives_the_same_figures(skytrack, tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the extra `cluster`")
    (tmp_path / "short.yaml").write_text(
        "duration_s: 3\nsightings: modelled\nsubject: {start_m: [10, 0, 9]}"
    )
    arguments = "sim", "short.yaml", "--runs", 2, "--json"
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = skytrack(*arguments, "--cluster", cluster.scheduler_address)
    assert json.loads(remote.stdout) == json.loads(skytrack(*arguments).stdout)
