"""`harness data write`"""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import PositiveInt

from harness.backends.options import ModelOptions
from harness.cli.flags import add_flags, given
from harness.datasets.layouts import native_record
from harness.datasets.text import some_of
from harness.errors import HarnessError, InputError
from harness.files import write_text
from harness.options import Options
from harness.progress import printable
from harness.reporting.terminal import counted, plain, show
from harness.runs.plan import SAMPLING_TEMPERATURE, make_plan
from harness.runs.settings import RunSettings

if TYPE_CHECKING:
    from harness.teaching.writer import Written

FLAGS = (
    *(name for name in ModelOptions.model_fields if name not in ("decode", "temperature")),
    "multi_label", "language", "fact_tokens", "fresh", "dry_run", "price", "max_cost",
)  # fmt: skip


class WriteOptions(Options):
    cases: PositiveInt | None = None
    """how many cases to ask for (default: 20 for each charge)"""
    overwrite: bool = False
    """replace the file if it exists"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dataset", required=True, help="a dataset's name or path, or a file such as charges.txt"
    )
    parser.add_argument(
        "--model", required=True, action="append", help="openai/NAME, vllm/HUB_ID or hf/HUB_ID"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="FILE.jsonl")
    add_flags(parser, WriteOptions)
    parser.add_argument("--template", action="append", help="a name or a file (default: write)")
    parser.add_argument("--seed", action="append", help="draws other cases (default: 0)")
    parser.add_argument(
        "--temperature", default=SAMPLING_TEMPERATURE, help="or none (default: %(default)s)"
    )
    add_flags(parser, RunSettings, only=FLAGS)


def execute(args: Namespace) -> None:
    from harness.reporting.estimates import print_estimates
    from harness.teaching.writer import Writer

    options = WriteOptions.parse(given(args, WriteOptions))
    plan = make_plan(None, given(args, RunSettings))
    out = args.out.expanduser()
    _check_out(out, args.dataset, may_exist=options.overwrite or plan.settings.dry_run)
    writer = Writer(plan, options.cases)
    if plan.settings.dry_run:
        for message in writer.prompt(writer.orders[0]):
            lines = [
                f"--- the first prompt: {message['role']} ---",
                *message["content"].split("\n"),
            ]
            print("\n".join(map(printable, lines)), end="\n\n")
        print_estimates([writer.estimate()])
        return
    _save(writer.write(), out, writer.dataset.charge_names)


def _check_out(out: Path, source: str, may_exist: bool) -> None:
    from harness.teaching.subject import files_of

    if out.suffix.lower() != ".jsonl" or out.is_dir():
        raise InputError(f"--out {out}: name a file that ends in .jsonl.")
    if out.exists() and any(map(out.samefile, files_of(source).values())):
        raise InputError(f"{out} is one of the dataset's own files. Name another with --out.")
    if out.exists() and not may_exist:
        raise InputError(f"{out} already exists. Name another file, or add --overwrite.")


def _save(written: "Written", out: Path, charges: tuple[str, ...]) -> None:
    kept, dropped = written.kept, written.dropped
    aside = out.with_suffix(".dropped.jsonl")
    aside.unlink(missing_ok=True)
    if kept:
        write_text(out, "".join(_line(native_record(example)) for example in kept))
        show(plain(f"Wrote {counted(len(kept), 'case')} to {out}. They are model-written."))
    if dropped:
        write_text(aside, "".join(_line(asdict(one)) for one in dropped))
        show(plain(f"Dropped {len(dropped):,}, whose replies are in {aside}:"))
        for reason, count in Counter(one.reason for one in dropped).most_common():
            show(plain(f"{count:>7,}  {reason}"))
    if not kept:
        raise HarnessError("No case is of use. Change the template, or take a stronger model.")
    covered = {charge for e in kept for own in e.charges.values() for charge in own}
    if missing := [charge for charge in charges if charge not in covered]:
        show(plain(f"No case has {some_of(missing)}. Raise --cases.", "yellow"))
    show(plain("No check shows that the facts prove their charges: read a sample."))


def _line(record: object) -> str:
    # A reply may hold half a surrogate pair; its backslash form is also its JSON form.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"
