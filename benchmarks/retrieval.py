"""BM25 over many cases."""

from collections.abc import Iterator

from benchmarks.measure import Usage, measure_parts
from benchmarks.table import COMPARISON, compared, header

SIZES = (("mud", 10_000, 100_000), ("aci", 10_000, 100_000), ("mud", 500, 2_000))


def retrieval_rows(_repeats: int) -> Iterator[str]:
    yield header(*COMPARISON)
    for dataset, queries, cases in SIZES:
        own, peer = (
            measure_parts("retrieval_job.py", [side, dataset, queries, cases])
            for side in ("ours", "get_scores")
        )
        work = f"BM25, {queries:,} queries over {cases:,} cases from {dataset.upper()}"
        yield compared(work, "`get_scores`", _total(own), _total(peer))


def _total(parts: dict[str, Usage]) -> Usage:
    index, queries = parts["index"], parts["queries"]
    return Usage(index.wall + queries.wall, index.cpu + queries.cpu, queries.memory)
