"""What the writer may know: the charges, their definitions and the training cases."""

from dataclasses import replace
from pathlib import Path

from harness.cases import Dataset, Example, Language
from harness.datasets import detect_language
from harness.datasets.charges import read_charges
from harness.datasets.copies import find_copies
from harness.datasets.loading import folder_files
from harness.datasets.named import NAMED
from harness.errors import InputError
from harness.prompting.demonstrations import training_pool
from harness.runs.benchmark import load_with_notes

LIST_ALONE = "A list of charges with no cases must be called charges.txt, charges.csv or the like."


def files_of(source: str) -> dict[str, Path]:
    """The files of a user's own dataset, by the part that each plays."""
    path = Path(source).expanduser()
    if source in NAMED or not path.exists():
        return {}
    if path.is_dir():
        return folder_files(path)
    return {"charges" if path.stem.casefold() == "charges" else "test": path}


def load_subject(source: str, language: Language | None) -> Dataset:
    """Any dataset, or a list of charges alone."""
    files = files_of(source)
    if files.keys() == {"charges"}:
        charges = read_charges(files["charges"])
        text = " ".join(f"{charge.name} {charge.definition}" for charge in charges)
        return Dataset(source, charges, {}, language or detect_language(text), multi_label=False)
    try:
        dataset = load_with_notes(source, language)
    except InputError as error:
        if Path(source).expanduser().is_file():
            raise InputError(f"{error} {LIST_ALONE}") from None
        raise
    if not dataset.charges:
        raise InputError(f"{source} has no labels, so it names no charges. {LIST_ALONE}")
    # As with a list alone, only training labels or --multi-label give anyone several charges.
    return replace(dataset, multi_label=dataset.multi_label and bool(training_pool(dataset)))


def showable(dataset: Dataset) -> list[Example]:
    """The labelled training cases, less any that would show a dev or test case."""
    pool = training_pool(dataset)
    scored = [e.case for split, cases in dataset.splits.items() if split != "train" for e in cases]
    copies = find_copies(scored, [example.case for example in pool])
    return [example for example, found in zip(pool, copies, strict=True) if not found]
