"""Text and tables for a terminal."""

import json
import shutil
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.progress import printable
from harness.scoring import METRICS

WIDTH = 100
HEADINGS = dict(zip(METRICS, ("Acc", "MaP", "MaR", "MaF", "Case acc", "Ceiling"), strict=True))
LEGEND = "Percentages, with 95% intervals. MaP, MaR and MaF are macro precision, recall and F1."


def show(*parts: Text | Table) -> None:
    """Print tables at least `WIDTH` wide, and lines unbroken so that names can be copied."""
    console = Console(width=max(WIDTH, shutil.get_terminal_size().columns))
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def plain(text: str, style: str = "") -> Text:
    """Text that neither rich nor the terminal will take for a command."""
    return Text(printable(text), style)


def new_table(labels: Sequence[str], numbers: Sequence[str]) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, 1),
    )
    for heading in labels:
        table.add_column(plain(heading), overflow="fold")
    for heading in numbers:
        table.add_column(plain(heading), justify="right", no_wrap=True)
    return table


def with_interval(value: float, interval: tuple[float, float], form: str = ".1f") -> Text:
    low, high = interval
    return Text.assemble(f"{value:{form}} ", (f"[{low:{form}},{high:{form}}]", "dim"))


def with_sd(mean: float, sd: float, form: str = ".1f") -> Text:
    return Text.assemble(f"{mean:{form}} ", (f"± {sd:{form}}", "dim"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
