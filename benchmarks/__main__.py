"""`python -m benchmarks`: print each table as Markdown, as its rows are measured."""

import argparse
import os
import platform
from importlib.metadata import version

from benchmarks.commands import command_rows
from benchmarks.encoders import encoder_rows
from benchmarks.environments import PEERS
from benchmarks.generation import generation_rows, prefix_rows
from benchmarks.retrieval import retrieval_rows
from benchmarks.service import cold_rows, latency_rows, stored_rows

TABLES = {
    "cold": cold_rows,
    "stored": stored_rows,
    "latency": latency_rows,
    "generation": generation_rows,
    "prefix": prefix_rows,
    "encoders": encoder_rows,
    "retrieval": retrieval_rows,
    "commands": command_rows,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", action="append", choices=TABLES, help="one table; repeatable")
parser.add_argument("--repeats", type=int, default=3, help="runs behind each short row's median")
args = parser.parse_args()
libraries = [f"{name}=={version(name)}" for name in ("openai", "torch", "transformers")]
print(f"Python {platform.python_version()}, {os.cpu_count()} cores,", *libraries, *PEERS.values())
for name in args.only or TABLES:
    print(f"\n## {name}\n")
    for line in TABLES[name](args.repeats):
        print(line, flush=True)
