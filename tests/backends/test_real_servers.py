import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from harness.backends.openai import controls
from harness.backends.openai.dialect import Dialect
from harness.runs.settings import FALLBACK_MODEL
from tests.loopback import lines_of, rows

SMOL = FALLBACK_MODEL.removeprefix("hf/")


@contextmanager
def started(*command):
    """Run a server on a free loopback port, and yield the flags that reach it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Path("server.log").open("wb") as log:
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            stdout=log,
            stderr=log,
            env=os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"},
        )
    try:
        for _ in range(1500):
            assert process.poll() is None, Path("server.log").read_text("utf-8")
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.2)
        yield ["--model", f"openai/{SMOL}", "--base-url", f"http://127.0.0.1:{port}/v1"]
    finally:
        process.terminate()
        process.wait()


def write_cases_with_a_long_demonstration(words):
    Path("long").mkdir()
    header = "id,facts,defendant,charges\n"
    train = f"1,Ann took a bag.,Ann,theft\n2,Bo lied{' again' * words}.,Bo,fraud\n"
    Path("long/train.csv").write_text(header + train)
    Path("long/test.csv").write_text(
        header + "3,At night Cy took some coins out of a tourist's bag.,Cy,theft\n"
    )
    return ["--dataset", "long", "--method", "similar-2"]


def test_transformers_serve(cli, monkeypatch):
    serve = [Path(sys.executable).with_name("transformers"), "serve", SMOL]
    with started(*serve, "--device", "cpu", "--dtype", "float32") as flags:  # bf16 may be emulated
        flags += ["--reader", "none", "--request-field", 'stop=[".", ",", ":"]']  # it would ramble
        overflowing = ["run", *flags, *write_cases_with_a_long_demonstration(9000)]
        cli(*overflowing, "--max-tokens", 80)
        cut_off = cli(*overflowing, "--max-tokens", 1, status=1)
        constrained = ["--limit", 1, "--max-tokens", 12, "--decode", "constrained"]
        refusal = cli("run", *flags, *constrained, status=1)
        monkeypatch.setattr(controls, "Dialect", partial(Dialect, streams=True))
        cli(*overflowing, "--max-tokens", 80, "--fresh", "--results", "streamed")
    (row,), (streamed,) = rows(), rows(results="streamed")
    same = ("shortened", "prompt_tokens", "served")
    assert [streamed[column] for column in same] == [row[column] for column in same]
    assert row["served"].startswith(SMOL) and "Raise --max-tokens" in cut_off
    assert (row["shortened"], row["decode"]) == ("1", "free")
    assert int(row["prompt_tokens"]) > 50
    (line,) = lines_of(row)
    assert line["demonstrations"] == ["1"] and line["reply"]
    (transcript,) = Path("streamed").rglob("transcript.jsonl")
    assert json.loads(transcript.read_bytes())["reply"] == line["reply"]
    assert "ignored the answer schema" in refusal


@pytest.mark.skipif(not shutil.which("llama-server"), reason="opt-in: put llama-server on PATH")
def test_llama_server(cli):
    from tests.backends.gguf_file import write_gguf

    write_gguf(SMOL, "model.gguf")
    with started("llama-server", "-m", "model.gguf", "--offline", "-c", "512", "-np", "1") as flags:
        cli("run", *flags, "--decode", "constrained", *write_cases_with_a_long_demonstration(600))
    (row,) = rows()
    assert (row["shortened"], row["decode"], row["acc"]) == ("1", "constrained", "100.00")
