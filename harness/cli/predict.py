"""`harness predict`"""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.backends.options import ModelOptions
from harness.cases import UNNAMED, Case, Dataset, Example, Prediction
from harness.cli.flags import add_flags, given
from harness.datasets import examples_of, load_dataset, read_text
from harness.datasets.limits import CASE_CHARACTERS, DEFENDANTS_PER_CASE, check_limit
from harness.datasets.predictions import prediction_record
from harness.datasets.sheets import check_sheet
from harness.errors import InputError
from harness.progress import note, printable
from harness.reporting.terminal import counted
from harness.runs.answer_sheet import evidence_of, write_answers
from harness.runs.drift import note_other_model
from harness.runs.plan import PROMPTING, make_plan
from harness.runs.repeating import plan_like
from harness.runs.results import find_run
from harness.runs.settings import RunSettings

FLAGS = (
    *ModelOptions.model_fields,
    *PROMPTING,
    "ensemble",
    "escalate",
    "below",
    "reader",
    "multi_label",
    "language",
    "seed",
    "models",
    "results",
    "fresh",
    "price",
    "max_cost",
)
TEXT_SUFFIXES = ("", ".txt", ".md", ".text")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help="one case's facts as text (default: standard input), or a file of cases",
    )
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument(
        "--model",
        action="append",
        default=argparse.SUPPRESS,
        help="such as trained/NAME or openai/NAME",
    )
    who.add_argument("--like", metavar="RUN", help="use exactly what this run evaluated")
    parser.add_argument("--defendant", action="append", default=[], help="a name; repeatable")
    parser.add_argument(
        "--dataset", default=argparse.SUPPRESS, help="gives an LLM its charges and demonstrations"
    )
    parser.add_argument("--json", action="store_true", help="print one prediction a line")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="write the answers beside your own columns, as .xlsx, .csv or .jsonl",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace that file")
    add_flags(parser, RunSettings, only=FLAGS)


def execute(args: argparse.Namespace) -> int:
    from harness.runs.predicting import predict_cases

    flags = given(args, RunSettings)
    like = find_run(RunSettings.parse(flags).results, args.like) if args.like else None
    plan = plan_like(like, flags) if like else make_plan(None, flags)
    examples, own = _read_cases(args.file, args.defendant)
    if args.out:
        check_sheet(args.out, args.overwrite)
    predicted = predict_cases(plan, [example.case for example in examples], own)
    if like:
        note_other_model(like, predicted.served)
    if args.out:
        write_answers(args.out, examples, predicted.predictions)
        note(f"Wrote {counted(len(examples), 'case')} to {args.out}")
    rules = {charge.name: " ".join(charge.definition.split()) for charge in predicted.charges}
    for example, prediction in zip(examples, predicted.predictions, strict=True):
        if args.json:
            scores = {"scores": prediction.scores} if prediction.scores else {}
            print(json.dumps(prediction_record(prediction) | scores, ensure_ascii=False))
        elif not args.out:
            heading = [f"Case {example.case.id}"] if own else []
            print("\n".join(map(printable, [*heading, *_lines(example.case, prediction, rules)])))
    note("This is a research aid, not legal advice.")
    return 0


def _read_cases(source: str, defendants: list[str]) -> tuple[Sequence[Example], Dataset | None]:
    if source == "-":
        with TemporaryDirectory() as folder:
            with (path := Path(folder, "standard input")).open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
            return [Example(_typed_case("stdin", read_text(path), defendants))], None
    path = Path(source)
    if path.suffix.lower() in TEXT_SUFFIXES and not path.is_dir():
        text = read_text(path)
        is_table = sum("\t" in line.strip() for line in text.splitlines()) > 1
        if defendants or not is_table:
            return [Example(_typed_case(path.stem, text, defendants))], None
    if defendants:
        raise InputError(f"{path} is a file of cases with their own defendants. Drop --defendant.")
    dataset = load_dataset(path)
    return examples_of(dataset, "test"), dataset


def _typed_case(name: str, facts: str, defendants: list[str]) -> Case:
    if not facts.strip():
        raise InputError(f"{name}: there is no text. Give the facts of the case.")
    check_limit(name, len(facts), CASE_CHARACTERS, "characters of facts", "Shorten them.")
    check_limit(name, len(defendants), DEFENDANTS_PER_CASE, "defendants", "Name fewer.")
    names = tuple(dict.fromkeys(filter(None, map(str.strip, defendants))))
    for absent in (name for name in names if name not in facts):
        note(f'The facts never name "{absent}". Give each defendant a --defendant of their own.')
    return Case(name, facts.strip(), names or (UNNAMED,))


def _lines(case: Case, prediction: Prediction, rules: Mapping[str, str]) -> Iterator[str]:
    for name in case.defendants:
        strays = [f"{charge} (not a listed charge)" for charge in prediction.off_list.get(name, ())]
        answer = "; ".join([*prediction.charges[name], *strays])
        cause = (
            "" if prediction.outcome == "answered" else f" ({prediction.outcome.replace('_', ' ')})"
        )
        sure = (
            f" (confidence {prediction.confidence[name]:.0%})"
            if name in prediction.confidence
            else ""
        )
        yield f"{name or 'Charges'}: {answer or 'no answer' + cause}{sure}"
        yield from (f"  {passage}" for passage in evidence_of(case, prediction, name))
        if rule := prediction.rules.get(name):
            yield f"  rule: {rules[rule]}"
    if prediction.unassigned:
        yield f"Tied to nobody: {'; '.join(prediction.unassigned)}"
