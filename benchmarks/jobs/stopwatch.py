"""Timing the parts of a job, for `measure_parts`."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_parts: dict[str, tuple[float, float]] = {}


@contextmanager
def timed(name: str, scale: float = 1.0) -> Iterator[None]:
    """`scale` takes a sample's time to that of the whole work."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    _parts[name] = (scale * (time.perf_counter() - wall), scale * (time.process_time() - cpu))
    Path("parts.json").write_text(json.dumps(_parts), "utf-8")
