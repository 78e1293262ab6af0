"""`python -m benchmarks.suspects`: how many planted label errors `data suspects` finds in MUD dev.

It takes every run on MUD dev in `--results`. A run's answers do not depend on the dev labels, so
errors are planted afterwards, and only the cases that every run answered are used.
"""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

from harness import api
from harness.cases import Dataset, Example
from harness.datasets import load_dataset
from harness.reporting.suspects import suspects_of
from harness.runs.results import read_runs

SHARE = 0.05
DRAWS = 20
THRESHOLDS = (0.0, 0.25, 0.5, 0.75)

Who = tuple[str, str]
"""A case's id and a defendant's name."""
Choices = Callable[[Dataset, Example, str], list[tuple[str, ...]]]


def any_charge(dataset: Dataset, example: Example, name: str) -> list[tuple[str, ...]]:
    return [(charge,) for charge in dataset.charge_names]


def same_category(dataset: Dataset, example: Example, name: str) -> list[tuple[str, ...]]:
    categories = {c.category for c in dataset.charges if c.name in example.charges[name]}
    return [(charge.name,) for charge in dataset.charges if charge.category in categories]


def co_defendants(dataset: Dataset, example: Example, name: str) -> list[tuple[str, ...]]:
    return list(example.charges.values())


KINDS: dict[str, Choices] = {
    "Any other charge": any_charge,
    "One of the same category": same_category,
    "A co-defendant's": co_defendants,
}


def planted(
    dataset: Dataset, ids: set[str], choices: Choices, seed: int
) -> tuple[Dataset, set[Who]]:
    """The dataset with wrong labels for a share of these cases' defendants, and who got one."""
    draw = random.Random(seed)
    examples = {example.case.id: example for example in dataset.splits["dev"]}
    wrong = {
        (case_id, name): [c for c in choices(dataset, example, name) if set(c) != set(own)]
        for case_id, example in examples.items()
        if case_id in ids
        for name, own in example.charges.items()
    }
    chosen = draw.sample([who for who in wrong if wrong[who]], round(SHARE * len(wrong)))
    for case_id, name in chosen:
        charges = {**examples[case_id].charges, name: draw.choice(wrong[case_id, name])}
        examples[case_id] = replace(examples[case_id], charges=charges)
    return replace(dataset, splits={"dev": tuple(examples.values())}), set(chosen)


def score_replies(file: Path, dataset: Dataset, results: Path) -> None:
    """As `harness score`, but the file may answer only some of the cases."""
    ids = {json.loads(line)["id"] for line in file.read_bytes().splitlines()}
    dev = tuple(example for example in dataset.splits["dev"] if example.case.id in ids)
    part = replace(dataset, splits={"dev": dev})
    api.score(file, part, file.stem, split="dev", results=results)


def main(dataset: Dataset, results: Path, models: Sequence[str]) -> None:
    runs = [
        run
        for run in read_runs(results)
        if (run.info.dataset, run.info.split) == ("mud", "dev")
        and any(model in run.info.model for model in models or [""])
    ]
    ids = set.intersection(*({one.id for one in run.predictions()} for run in runs))
    people = sum(len(e.charges) for e in dataset.splits["dev"] if e.case.id in ids)
    print(f"{', '.join(run.info.model for run in runs)}: {len(ids)} cases, {people} defendants\n")

    def listed(labelled: Dataset) -> dict[Who, float]:
        rows = suspects_of(labelled, results, [str(run.path) for run in runs], above=0).rows
        return {(row["id"], row["defendant"]): row["doubt"] for row in rows if row["id"] in ids}

    print("| Planted label | `--above` | Rows | Of the errors, listed | Of the rows, planted |")
    print("|---|---:|---:|---:|---:|")
    doubts = listed(dataset).values()
    for above in THRESHOLDS:
        print(f"| None | {above} | {sum(1 for doubt in doubts if doubt > above)} | | |")
    trials: dict[str, list[tuple[dict[Who, float], set[Who]]]] = {kind: [] for kind in KINDS}
    for (kind, choices), seed in product(KINDS.items(), range(DRAWS)):
        labelled, errors = planted(dataset, ids, choices, seed)
        trials[kind].append((listed(labelled), errors))
    for kind, above in product(KINDS, THRESHOLDS):
        sheets = [({w for w, d in found.items() if d > above}, e) for found, e in trials[kind]]
        size = fmean(len(sheet) for sheet, _ in sheets)
        hits = fmean(len(sheet & errors) for sheet, errors in sheets)
        recall, precision = hits / len(sheets[0][1]), hits / size if size else 0
        print(f"| {kind} | {above} | {size:.0f} | {recall:.0%} | {precision:.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suspects", description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")
    parser.add_argument("--model", action="append", default=[], help="only these; repeatable")
    parser.add_argument("--replies", type=Path, metavar="FILE", help="first score these, as a run")
    args, mud = parser.parse_args(), load_dataset("mud")
    if args.replies:
        score_replies(args.replies, mud, args.results)
    main(mud, args.results, args.model)
