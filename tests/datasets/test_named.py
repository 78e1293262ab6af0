import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.cases import ELEMENT_KINDS, UNNAMED
from harness.datasets import downloads, load_dataset
from harness.datasets.downloads import RemoteFile, fetch
from harness.datasets.named import NAMED
from harness.errors import HarnessError, InputError

REMOTE = RemoteFile("owner/name/commit", "data/test.json", hashlib.sha256(b"cases").hexdigest())


@pytest.fixture
def host(monkeypatch):
    """A loopback server that stands in for the authors' repositories."""
    state = SimpleNamespace(files={}, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            body = state.files.get(downloads.HOST + self.path)
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield state
        server.shutdown()


def test_a_file_is_downloaded_once(host):
    host.files[REMOTE.url] = b"cases"
    assert [fetch(REMOTE, Path("a/b")).read_bytes() for _ in range(2)] == [b"cases"] * 2
    assert host.requests == ["/owner/name/commit/data/test.json"]


@pytest.mark.parametrize(("body", "cause"), [(b"cas", "is corrupt"), (None, "404")])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(host, body, cause):
    host.files[REMOTE.url] = body
    with pytest.raises(HarnessError, match=cause) as caught:
        fetch(REMOTE, Path("a"))
    assert f"{REMOTE.url} by hand and save it as {Path('a/test.json')}" in str(caught.value)
    assert not list(Path("a").iterdir())


def test_a_changed_file_is_refused_and_kept(host):
    host.files[REMOTE.url] = b"cases"
    Path("test.json").write_bytes(b"my edits")
    with pytest.raises(InputError, match="not the published file"):
        fetch(REMOTE, Path())
    assert (Path("test.json").read_bytes(), host.requests) == (b"my edits", [])


def test_aci_from_its_download(real_data, host, monkeypatch):
    for remote in NAMED["aci"].downloads:
        host.files[remote.url] = (real_data / "aci" / remote.name).read_bytes()
    monkeypatch.setenv("HARNESS_DATA", "empty")
    aci = load_dataset("aci")
    assert len(host.requests) == 3
    assert {split: len(cases) for split, cases in aci.splits.items()} == {"train": 120, "test": 70}
    assert (len(aci.charges), aci.language, aci.multi_label) == (20, "en", True)
    assert all(charge.definition for charge in aci.charges)
    train = aci.splits["train"]
    assert sum(len(example.sentence_charges) for example in train) == 1384
    for example in train:
        facts = example.case.facts
        assert " ".join(facts[start:end] for start, end in example.case.sentences) == facts
        labels = set(example.charges[UNNAMED]).union(*example.sentence_charges)
        assert labels <= set(aci.charge_names)
    [note] = aci.notes
    assert "wrongful restraint" in note


def test_mud(real_data):
    mud = load_dataset("mud")
    assert [len(cases) for cases in mud.splits.values()] == [1740, 556, 561]
    assert (len(mud.charges), mud.language, mud.multi_label, mud.notes) == (22, "zh", False, ())
    assert all(charge.definition and charge.category and charge.aliases for charge in mud.charges)
    spans = [span for e in mud.splits["test"] for spans in e.elements.values() for span in spans]
    assert {span.label for span in spans} == set(ELEMENT_KINDS)


def test_lawbench(real_data):
    lawbench = load_dataset("lawbench")
    assert (list(lawbench.splits), len(lawbench.charges), lawbench.notes) == (["test"], 202, ())
    test = lawbench.splits["test"]
    assert [example.case.id for example in test] == [str(position) for position in range(500)]
    assert not any(example.case.facts.startswith("事实:") for example in test)
    assert {len(example.charges[UNNAMED]) for example in test} == {1, 2, 3}


def test_the_demo_needs_no_download_and_says_what_it_is():
    demo = load_dataset("demo")
    assert (list(demo.splits), demo.language) == (["train", "dev", "test"], "en")
    assert "model-written" in demo.notes[0]
