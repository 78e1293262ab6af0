"""`harness predict`"""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.backends.options import ModelOptions
from harness.cases import UNNAMED, Case, Dataset, Prediction
from harness.cli.flags import add_flags, given
from harness.datasets import examples_of, load_dataset, read_text
from harness.datasets.limits import CASE_CHARACTERS, DEFENDANTS_PER_CASE, check_limit
from harness.datasets.predictions import prediction_record
from harness.errors import InputError
from harness.progress import note
from harness.runs.plan import PROMPTING, make_plan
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
    parser.add_argument(
        "--model", required=True, action="append", help="such as trained/NAME or openai/NAME"
    )
    parser.add_argument("--defendant", action="append", default=[], help="a name; repeatable")
    parser.add_argument(
        "--dataset", default=argparse.SUPPRESS, help="gives an LLM its charges and demonstrations"
    )
    parser.add_argument("--json", action="store_true", help="print one prediction a line")
    add_flags(parser, RunSettings, only=FLAGS)


def execute(args: argparse.Namespace) -> int:
    from harness.progress import printable
    from harness.runs.predicting import predict_cases

    plan = make_plan(None, given(args, RunSettings))
    cases, own = _read_cases(args.file, args.defendant)
    predicted = predict_cases(plan, cases, own)
    rules = {charge.name: " ".join(charge.definition.split()) for charge in predicted.charges}
    for case, prediction in zip(cases, predicted.predictions, strict=True):
        if args.json:
            scores = {"scores": prediction.scores} if prediction.scores else {}
            print(json.dumps(prediction_record(prediction) | scores, ensure_ascii=False))
            continue
        heading = [f"Case {case.id}"] if own else []
        print("\n".join(map(printable, [*heading, *_lines(case, prediction, rules)])))
    note("This is a research aid, not legal advice.")
    return 0


def _read_cases(source: str, defendants: list[str]) -> tuple[list[Case], Dataset | None]:
    if source == "-":
        with TemporaryDirectory() as folder:
            with (path := Path(folder, "standard input")).open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
            return [_typed_case("stdin", read_text(path), defendants)], None
    path = Path(source)
    if path.suffix.lower() in TEXT_SUFFIXES and not path.is_dir():
        text = read_text(path)
        is_table = sum("\t" in line.strip() for line in text.splitlines()) > 1
        if defendants or not is_table:
            return [_typed_case(path.stem, text, defendants)], None
    if defendants:
        raise InputError(f"{path} is a file of cases with their own defendants. Drop --defendant.")
    dataset = load_dataset(path)
    return [example.case for example in examples_of(dataset, "test")], dataset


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
        for span in prediction.evidence.get(name, ()):
            yield f"  {span.label}: {' '.join(case.facts[span.start : span.end].split())}"
        if rule := prediction.rules.get(name):
            yield f"  rule: {rules[rule]}"
    if prediction.unassigned:
        yield f"Tied to nobody: {'; '.join(prediction.unassigned)}"
