"""The benchmark's own guards. Nothing here is timed, and no peer is installed."""

import sys

import pytest

from benchmarks import peers
from benchmarks.jobs import documents
from benchmarks.measure import Usage, measure
from benchmarks.server import serving
from benchmarks.service import cold
from benchmarks.table import compared
from benchmarks.workload import Workload


@pytest.mark.parametrize("retrieved", [True, False])
def test_a_peer_builds_our_prompts(tmp_path, retrieved):
    work = Workload("demo", "similar-2")
    work.write_job(tmp_path, retrieved)
    documents.job.cache_clear()
    built = {one["prompt"]: one["answer"] for one in documents.documents("similar-2")}
    assert built == work.answers


def test_a_tool_that_sends_other_prompts_gets_no_figure():
    work = Workload("demo", "fixed-1", limit=3)
    with serving(work.answers) as server:
        assert cold(peers.ours, work, server).cpu > 0
        with pytest.raises(RuntimeError, match="did not send our prompts: 6 differ"):
            cold(peers.ours, Workload("demo", "zero-shot", limit=3), server)


def test_peak_memory_is_the_commands_own(tmp_path):
    small, large = (measure([sys.executable, "-c", f"b'x' * {n}"], tmp_path) for n in (1, 10**8))
    assert small.memory < 50 < 100 < large.memory
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        measure([sys.executable, "-c", "1 / 0"], tmp_path)


def test_a_ratio_above_one_favours_us():
    assert compared("", "", Usage(1, 4, 9), Usage(3, 2, 9)).endswith("| 3.0× | 0.5× | 1.0× |")
