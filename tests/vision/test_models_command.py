"""`skytrack models`, against a loopback server."""

import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from skytrack.inference import store

CONTENT = b"weights" * 1000


@pytest.fixture
def published(tmp_path, monkeypatch):
    (tmp_path / "a.onnx").write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/a.onnx"
    weights = store.Weights("a.onnx", "a test", url, hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(store, "CATALOGUE", (weights,))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path / "a.onnx"
    server.shutdown()
    server.server_close()


def test_pull_gets_what_list_says_is_missing(cli, published, tmp_path):
    def present():
        return json.loads(cli("models", "list", "--models", "m", "--json").out)["models"][0][
            "present"
        ]

    assert not present()
    assert cli("models", "pull", "--models", "m").code == 0
    assert present() and (tmp_path / "m/a.onnx").read_bytes() == CONTENT


@pytest.mark.parametrize(("content", "cause"), [(b"changed", "SHA-256"), (None, "404")])
def test_a_bad_download_leaves_nothing(cli, published, tmp_path, content, cause):
    published.write_bytes(content) if content else published.unlink()
    done = cli("models", "pull", "--models", "m")
    assert done.code == 2 and cause in done.err
    assert not list((tmp_path / "m").iterdir())
