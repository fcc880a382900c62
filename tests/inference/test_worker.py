import ast
import gc
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from skytrack.errors import UserError
from skytrack.inference import engines, worker
from skytrack.inference.detector import AERIAL_FLOAT
from skytrack.inference.engines import DetectorError
from skytrack.inference.known_picture import TRUTH, check_detector

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers run on Linux")


def test_the_dpu_path_finds_what_onnxruntime_finds_with_the_same_weights(
    detector, look, xmodel, fixed_point, tmp_path
):
    onnx.save(fixed_point, tmp_path / "fixed.onnx")
    on_dpu = {d.label: d for d in look(detector(runtime="dpu", model=xmodel())) if d.score > 0.4}
    on_cpu = {d.label: d for d in reversed(look(detector(model=tmp_path / "fixed.onnx")))}
    assert "drone" in on_dpu
    for label, found in on_dpu.items():
        assert found.box.iou(on_cpu[label].box) > 0.85
        assert found.score == pytest.approx(on_cpu[label].score, abs=0.15)


def test_a_window_larger_than_the_input_is_tiled(detector, look, xmodel, known):
    wide = np.hstack([known] * 3)
    drones = [
        d for d in look(detector(runtime="dpu", model=xmodel(192)), wide) if d.label == "drone"
    ]
    for left in (0, 320, 640):
        true = TRUTH["drone"]._replace(x=TRUTH["drone"].x + left)
        assert max(one.box.iou(true) for one in drones) > 0.6


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"fingerprint": 7}, "fingerprint check failure.; ended by SIGABRT"),
        ({"devices": ("USER", "DPU", "CPU", "DPU")}, "2 DPU subgraphs"),
    ],
)
def test_a_model_for_another_dpu_is_refused_with_the_cause(detector, xmodel, fault, cause):
    with pytest.raises(UserError, match=cause):
        detector(runtime="dpu", model=xmodel(**fault))


@pytest.mark.parametrize(("blow", "cause"), [("SIGKILL", "SIGKILL"), ("SIGSTOP", "no answer")])
def test_a_worker_that_dies_or_hangs_is_named_and_replaced(
    detector, look, xmodel, workers, monkeypatch, blow, cause
):
    before = workers()
    dpu = detector(runtime="dpu", model=xmodel())
    found = look(dpu)
    (pid,) = set(workers()) - set(before)
    os.kill(pid, getattr(signal, blow))
    monkeypatch.setattr(engines, "RESTART_AFTER_S", 0)
    with pytest.raises(DetectorError, match=cause):
        look(dpu)
    deadline_s = time.monotonic() + 60
    while (finding := check_detector(dpu, "drone")).verdict != "ok":
        assert cause in finding.detail
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    assert look(dpu) == found


def test_the_worker_ends_with_its_detector(detector, xmodel, workers):
    before = workers()
    dpu = detector(runtime="dpu", model=xmodel(64))
    (pid,) = set(workers()) - set(before)
    del dpu
    gc.collect()
    deadline_s = time.monotonic() + 30
    while pid in workers():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


@pytest.mark.parametrize("runtime", ["cuda", "tensorrt", "openvino"])
def test_a_missing_provider_is_an_error(detector, runtime):
    provider = worker.PROVIDERS[runtime][0]
    if provider in onnxruntime.get_available_providers():
        pytest.skip(f"this machine has {provider}")
    with pytest.raises(UserError, match=f"has no {provider}"):
        detector(runtime=runtime)


def test_a_missing_runtime_or_python_is_named(detector, tmp_path):
    (model := tmp_path / "a.xmodel").touch()
    with pytest.raises(UserError, match=r"No module named 'vart'.*detector\.python"):
        detector(runtime="dpu", model=model)
    with pytest.raises(UserError, match=r"detector\.python: /nowhere"):
        detector(runtime="dpu", model=model, python="/nowhere")


def test_rknn_gets_plain_levels_in_the_size_of_its_note(detector, look, tmp_path, monkeypatch):
    (tmp_path / "rknnlite").mkdir()
    shutil.copy(
        Path(__file__).parent / "doubles" / "rknnlite_api.py", tmp_path / "rknnlite" / "api.py"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    model = shutil.copy(AERIAL_FLOAT, tmp_path / "a.rknn")
    with pytest.raises(UserError, match="size:"):
        detector(runtime="rknn", model=model)
    note = "layout: centres\nsize: [320, 320]\nnames: [drone, airplane, helicopter, bird]"
    (tmp_path / "a.rknn.yaml").write_text(note)
    npu, cpu = look(detector(runtime="rknn", model=model)), look(detector(model=AERIAL_FLOAT))
    assert np.array([d.box for d in npu]) == pytest.approx(np.array([d.box for d in cpu]), abs=0.01)


def test_the_worker_is_python_3_10_and_stands_alone():
    tree = ast.parse(Path(worker.__file__).read_text(), feature_version=(3, 10))
    modules = [n.module for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)]
    modules += [a.name for n in ast.walk(tree) if isinstance(n, ast.Import) for a in n.names]
    outside = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    assert outside == {"numpy", "onnxruntime", "vart", "xir", "rknnlite"}


def test_the_worker_runs_under_python_3_10(detector, xmodel):
    python = shutil.which("python3.10")
    if not python or subprocess.run([python, "-c", "import numpy"], capture_output=True).returncode:
        pytest.skip("needs a python3.10 with numpy on the PATH")
    dpu = detector(runtime="dpu", model=xmodel(), python=python)
    assert check_detector(dpu, "drone").verdict == "ok"
