import os
import subprocess
import sys
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage, logs and other people's weights."""
    folder = ROOT.parent / "shared"
    if not (folder / "footage").is_dir():
        pytest.skip("needs the real footage, logs and weights in ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Keeps tests, and the processes that they start, on this checkout and off the user's files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(ROOT / "sim")]))
        yield


@pytest.fixture
def skytrack(tmp_path):
    """Runs the program as a user would, in the test's own folder."""

    def run(*arguments, timeout=300):
        command = [sys.executable, "-m", "skytrack", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, timeout=timeout
        )

    return run
