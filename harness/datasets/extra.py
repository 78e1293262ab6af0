"""More training cases for a dataset: a user's files, and the model-written ones that we ship."""

from dataclasses import replace
from pathlib import Path

from harness.cases import Dataset, Example
from harness.datasets.case_files import CaseFile, read_cases
from harness.datasets.labels import read_labels, relabelled
from harness.datasets.loading import folder_files
from harness.datasets.records import Record
from harness.errors import InputError

WRITTEN_FOLDER = Path(__file__).parent / "written"


def written_files(dataset: Dataset) -> list[Path]:
    shipped = sorted(WRITTEN_FOLDER.glob("*.jsonl"))
    files = [path for path in shipped if path.stem.partition("-")[0] == dataset.name]
    if not files:
        raise InputError(
            f"There are written cases for mud and aci, but not for {dataset.name}. "
            "`harness data write` makes some for any charges; give its file as --extra."
        )
    return files


def read_extra(path: Path, dataset: Dataset) -> list[Example]:
    """A file's cases, or those of a folder's train file, labelled as `dataset` spells it."""
    if path.is_dir():
        if "train" not in (files := folder_files(path)):
            raise InputError(f"--extra {path}: this folder has no train file. Name the file.")
        path = files["train"]
    if not path.exists():
        raise InputError(f'--extra {path}: there is no such file. Give a path, or "written".')
    file = read_cases(path)
    if not file.labels:
        file = _labelled_by_predictions(file, path)
    _, readings = read_labels([file], dataset.charges, ())
    return [relabelled(example, readings) for example in file.examples]


def _labelled_by_predictions(file: CaseFile, path: Path) -> CaseFile:
    """What `predict --out` wrote. Only here does a prediction count as a label."""
    examples = []
    labels: dict[str, str] = {}
    for example in file.examples:
        where = f"{path}, case {example.case.id}"
        charges = {
            name: tuple(map(str, predicted))
            for name, own in example.columns.items()
            if (predicted := Record(where, own).texts("predicted"))
        }
        labels |= {charge: where for own in charges.values() for charge in own}
        examples.append(replace(example, charges=charges))
    return replace(file, examples=tuple(examples), labels=labels)
