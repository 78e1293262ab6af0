"""Seed groups: runs on the same cases that differ in nothing but their seed."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError
from harness.files import digest
from harness.reporting.facets import facets_of
from harness.reporting.labels import Label, labels_of
from harness.runs.folder import Run
from harness.runs.results import find_run, is_run_folder, read_runs

SHUFFLE_SEED = "shuffle seed"
FOLLOW_THE_SEED = {"seed", SHUFFLE_SEED, "weights", "dev choice", "calibration", "model files"}


@dataclass(frozen=True)
class Group:
    """The runs of several seeds, or one run that has no such siblings."""

    name: str
    runs: tuple[Run, ...]
    label: Label


def seed_groups(runs: Sequence[Run], labels: Sequence[Label] | None = None) -> list[Group]:
    """Each run in one group, in the order given.

    A group has each seed once. Where a seed was run again, the newest runs go together.
    """
    label_of = dict(zip((run.path for run in runs), labels or labels_of(runs), strict=True))
    repeats: Counter[object] = Counter()
    keys: dict[Path, str] = {}
    for run in sorted(runs, key=lambda run: (run.info.date, run.name), reverse=True):
        alike = _all_but_seed(run, label_of[run.path])
        keys[run.path] = digest([alike, repeats[alike, _seeds(run)]])[:8]
        repeats[alike, _seeds(run)] += 1
    members: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        members[keys[run.path]].append(run)
    return [
        Group(_name(group, key), tuple(group), group_label([label_of[run.path] for run in group]))
        for key, group in members.items()
    ]


def group_label(labels: Sequence[Label]) -> Label:
    if len(labels) == 1:
        return labels[0]
    words = dict.fromkeys(word for label in labels for word in label["differs"].split(", "))
    return {
        **labels[0],
        "model": seedless(labels[0]["model"]),
        "seed": f"{len(labels)} seeds",
        "differs": ", ".join(word for word in words if word and SHUFFLE_SEED not in word),
    }


def find_group(results: Path, wanted: str) -> Group:
    """The run or the group that alone fits this text. A model's whole name fits better."""
    groups = [] if is_run_folder(wanted) else seed_groups(read_runs(results))
    fitting = [group for group in groups if _fits(group, wanted)]
    named = [run.name for group in fitting for run in group.runs if wanted in run.name]
    if not fitting or len(named) == 1 or wanted in named:
        return seed_groups([find_run(results, wanted)])[0]
    whole = [group for group in fitting if all(wanted in run.name for run in group.runs)]
    of_model = [group for group in whole if group.label["model"].rpartition("/")[2] == wanted]
    if len(of_model) == 1:
        return of_model[0]
    if len(fitting) == 1 and (whole or not named):
        return fitting[0]
    listed = "".join(map(_listed, fitting))
    raise InputError(f'"{wanted}" fits several runs. Give more of the name:{listed}')


def _fits(group: Group, wanted: str) -> bool:
    return wanted in group.name or any(wanted in run.name for run in group.runs)


def _listed(group: Group) -> str:
    members = [f"\n    {run.name}" for run in group.runs] if len(group.runs) > 1 else []
    return "".join([f"\n  {group.name}", *members])


def _all_but_seed(run: Run, label: Label) -> str:
    info = run.info
    hidden = sorted(
        (seedless(facet.member), facet.name, facet.value)
        for facet in facets_of(run)
        if facet.name not in FOLLOW_THE_SEED
    )
    shown = [label[key] for key in ("method", "strategy", "template", "decode", "variant")]
    cases = [info.dataset, info.split, run.data_hash]
    return json.dumps([cases, seedless(info.model), shown, label["standing"], hidden])


def _seeds(run: Run) -> str:
    own = [part.label["seed"] for part in run.parts]
    return json.dumps([run.info.seed, run.info.settings.get("shuffle"), own])


def _name(runs: Sequence[Run], key: str) -> str:
    if len(runs) == 1:
        return runs[0].name
    shortest = min((run.name for run in runs), key=len)
    return f"{seedless(shortest.rpartition('_')[0])}_seeds_{key}"


def seedless(name: str) -> str:
    """Training names a model for its seed."""
    return re.sub(r"-seed\d+(?![^\W_])", "", name)
