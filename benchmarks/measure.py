"""What a process uses, from its start to its exit."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

JOBS = Path(__file__).parent / "jobs"
HARNESS = Path(sys.executable).with_name("harness")

Command = Sequence[object]


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    """Seconds, over all threads."""
    memory: float
    """Peak, in MB."""


@contextmanager
def workspace() -> Iterator[Path]:
    with TemporaryDirectory(prefix="charge-harness-benchmark-") as folder:
        yield Path(folder)


def measure(command: Command, folder: Path) -> Usage:
    """Run in `folder`, which also takes every tool's stored replies and logs."""
    report = folder / "usage.json"
    environment = os.environ | {
        "HARNESS_CACHE": str(folder / "replies"),
        "HF_DATASETS_CACHE": str(folder / "datasets"),
        "PYTHONPATH": str(JOBS),
        "OPENAI_API_KEY": "none",
        "LOOPBACK_API_KEY": "none",
    }
    launch = [sys.executable, "-S", JOBS / "launch.py", report, *command]
    done = subprocess.run(list(map(str, launch)), cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr.decode(errors='replace')[-3000:]}")
    return Usage(**json.loads(report.read_bytes()))


def measure_parts(job: str, arguments: Command) -> dict[str, Usage]:
    """Run a job that times its own parts. They share the process's peak memory."""
    with workspace() as folder:
        whole = measure([sys.executable, JOBS / job, *arguments], folder)
        parts = json.loads((folder / "parts.json").read_bytes())
    return {name: Usage(wall, cpu, whole.memory) for name, (wall, cpu) in parts.items()}


def typical(run: Callable[[], Usage], repeats: int) -> Usage:
    """The median of each figure. A run of over 20 seconds is steady enough to stand alone."""
    usages = [run()]
    if usages[0].wall < 20:
        usages += [run() for _ in range(repeats - 1)]
    return Usage(*map(median, zip(*map(astuple, usages), strict=True)))
