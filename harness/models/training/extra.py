"""Training cases from outside the dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.cases import Dataset, Example
from harness.datasets.extra import read_extra, written_files
from harness.errors import InputError
from harness.models.recipe import WRITTEN
from harness.models.training.leaks import without_copies


@dataclass
class Extra:
    examples: list[Example] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def load_extra(sources: Sequence[str], dataset: Dataset) -> Extra:
    """Copies of dev and test cases are dropped here, and those of a held-out fold for that fold."""
    extra = Extra()
    scored = [example for split in ("dev", "test") for example in dataset.splits.get(split, ())]
    for source in dict.fromkeys(sources):
        paths = written_files(dataset) if source == WRITTEN else [Path(source).expanduser()]
        read = [example for path in paths for example in read_extra(path, dataset)]
        usable = [example for example in read if _is_usable(example, dataset)]
        kept = without_copies(usable, scored)
        unfit = "lack a listed charge" if dataset.multi_label else "lack one charge per defendant"
        dropped = {
            unfit: len(read) - len(usable),
            "copy a dev or test case": len(usable) - len(kept),
        }
        causes = [f"Left out {count} that {cause}." for cause, count in dropped.items() if count]
        if not kept:
            raise InputError(f"--extra {source} has no case to learn from. {' '.join(causes)}")
        added = "model-written cases" if source == WRITTEN else f"cases from {Path(source).name}"
        extra.notes.append(" ".join([f"Added {len(kept)} {added}.", *causes]))
        extra.examples += kept
        extra.counts[source] = len(kept)
    return extra


def _is_usable(example: Example, dataset: Dataset) -> bool:
    counts = {len(example.charges.get(name, ())) for name in example.case.defendants}
    return 0 not in counts if dataset.multi_label else counts == {1}
