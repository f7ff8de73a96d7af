"""Models by hub name and revision, against a small hub of our own on loopback."""

import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from claimlock.evidence.sources import Model

FILES = {"config.json": b"{}", "model.safetensors": b"weights of ", "pytorch_model.bin": b"pickle"}
REFUSALS = {"gated": (401, "GatedRepo"), "absent": (404, "RepoNotFound")}
COMMITS = {"main": "a" * 40, "step1": "b" * 40}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.command, self.path))
        path = self.path.partition("?")[0].removeprefix("/api/models")
        repo, route, revision, file = [*path.split("/")[2:], "", "", ""][:4]
        commit = COMMITS.get(revision or "main", revision)
        if repo in REFUSALS or commit not in COMMITS.values():
            status, code = REFUSALS.get(repo, (404, "RevisionNotFound"))
            return self.answer(status, b"{}", {"X-Error-Code": code})
        files = FILES | {"model.safetensors": FILES["model.safetensors"] + commit.encode()}
        etags = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        if route == "resolve":
            return self.answer(200, files[file], {"X-Repo-Commit": commit, "ETag": etags[file]})
        tree = [{"type": "file", "path": n, "size": len(files[n]), "oid": etags[n]} for n in files]
        info = {"id": f"lab/{repo}", "sha": commit, "siblings": [{"rfilename": n} for n in files]}
        self.answer(200, json.dumps(tree if route == "tree" else info).encode(), {})

    do_HEAD = do_GET  # noqa: N815

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *words):
        pass


@pytest.fixture
def hub(project, monkeypatch):
    """The requests that the hub has had. The project's caches start empty."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(project.root / "hf"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(project.root / "cache"))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", str(10**9))  # more than a socket can wait
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield server.asked
        server.shutdown()


def register(project, **models):
    for name, model in models.items():
        model = {"name": "model", "source": model} if isinstance(model, str) else model
        project.register(name, {"extends": "induction", "design": {"model": model}})


def command(*words):
    """In a new process, since the hub's client reads its address on import."""
    call = [sys.executable, "-m", "claimlock", *words]
    return subprocess.run(call, capture_output=True, text=True)


def test_every_unavailable_model_is_named_before_any_is_downloaded(induction, hub):
    old = {"source": "lab/open", "revision": "step2"}
    register(induction, a="lab/open", b="lab/gated", c="lab/absent", d=old, e="./my/model")
    done = command("run")
    assert done.returncode == 2
    gated, absent, revision, folder = done.stderr.splitlines()
    assert "b.yaml: Model 'lab/gated' is gated" in gated
    assert "hf auth login" in gated
    assert "'lab/absent' is not a folder here, and the hub refused it" in absent
    assert "no revision 'step2'" in revision
    assert "'./my/model' is not a folder here" in folder
    assert not [path for method, path in hub if method == "GET" and "/resolve/" in path]
    assert not (induction.root / "results").exists()


def test_revisions_download_once_and_pickles_never(induction, hub):
    revisions = [{"source": "lab/open", "revision": name} for name in COMMITS]
    register(induction, new=revisions[0], old=revisions[1])
    done = command("download", "new", "old")
    assert done.returncode == 0, done.stderr
    assert not [path for _, path in hub if path.endswith(".bin")]
    assert len({Model(**model).known_pin().digest for model in revisions}) == 2

    hub.clear()
    assert command("download", "new", "old").returncode == 0
    assert not hub


def test_offline_a_missing_model_says_how_to_get_it(induction, hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    register(induction, a="lab/open")
    done = command("run", "a")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "claimlock download" in done.stderr
