"""Evaluating a model behind a server."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import peers
from benchmarks.measure import Command, Usage, measure, typical, workspace
from benchmarks.server import Server, serving
from benchmarks.table import COMPARISON, compared, header, row
from benchmarks.workload import Workload

Tool = Callable[[Workload, Path, str], Command]

LATENCY = 0.2
RETRIEVING: dict[str, Tool] = {
    "lm-eval, Python, `get_scores`": partial(peers.lm_eval_api, retrieved=False),
    "Inspect, `get_scores`": partial(peers.inspect, retrieved=False),
}
PRECOMPUTED: dict[str, Tool] = {
    "lm-eval, command line": peers.lm_eval_command_line,
    "lm-eval, Python": peers.lm_eval_api,
    "Inspect": peers.inspect,
}
CACHED: dict[str, Tool] = {
    "lm-eval, command line": partial(peers.lm_eval_command_line, cache=True),
    "lm-eval, Python": partial(peers.lm_eval_api, cache="cache"),
}


def cold_rows(repeats: int) -> Iterator[str]:
    yield header(*COMPARISON)
    for work in (
        Workload("mud", "similar-2"),
        Workload("aci", "similar-2"),
        Workload("lawbench", "zero-shot"),
        Workload("mud"),
        Workload("mud", limit=20),
        Workload("aci"),
    ):
        tools = (RETRIEVING if work.method == "similar-2" else {}) | PRECOMPUTED
        with serving(work.answers) as server:
            own = typical(partial(cold, peers.ours, work, server), repeats)
            for name, tool in tools.items():
                yield compared(
                    str(work), name, own, typical(partial(cold, tool, work, server), repeats)
                )


def stored_rows(repeats: int) -> Iterator[str]:
    yield header(*COMPARISON)
    for work in (Workload("mud"), Workload("aci"), Workload("lawbench", "zero-shot")):
        with serving(work.answers) as server:
            own = _again(peers.ours, work, server, repeats)
            for name, tool in CACHED.items():
                yield compared(f"{work}, stored", name, own, _again(tool, work, server, repeats))


def latency_rows(repeats: int) -> Iterator[str]:
    yield header("Work", "Ideal", "Ours", "Over the ideal", "lm-eval, Python")
    for work in (Workload("mud"), Workload("aci"), Workload("lawbench", "zero-shot")):
        ideal = math.ceil(len(work.answers) / peers.CONCURRENCY) * LATENCY
        with serving(work.answers, LATENCY) as server:
            own, peer = (
                median(_span(tool, work, server) for _ in range(1 if ideal > 10 else repeats))
                for tool in (peers.ours, peers.lm_eval_api)
            )
        yield row(work, f"{ideal:.2f} s", f"{own:.2f} s", f"{own / ideal - 1:.1%}", f"{peer:.2f} s")


def cold(tool: Tool, work: Workload, server: Server) -> Usage:
    server.reset()
    with workspace() as folder:
        command = tool(work, folder, server.url)
        usage = measure(command, folder)
    server.check(str(command))
    return usage


def _span(tool: Tool, work: Workload, server: Server) -> float:
    cold(tool, work, server)
    return server.last - server.first


def _again(tool: Tool, work: Workload, server: Server, repeats: int) -> Usage:
    with workspace() as folder:
        command = tool(work, folder, server.url)
        measure(command, folder)
        server.reset()
        usage = typical(partial(measure, command, folder), repeats)
    if server.asked:
        raise RuntimeError(f"{command} asked again for {len(server.asked)} stored replies.")
    return usage
