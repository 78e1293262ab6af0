"""Load a dataset by its name or its path."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from harness.cases import Dataset, Example, Language
from harness.datasets.case_files import read_cases
from harness.datasets.charges import read_charges
from harness.datasets.downloads import RemoteFile, fetch
from harness.datasets.formats import SUFFIXES, UNREAD_SUFFIXES
from harness.datasets.labels import describe, read_labels, relabelled
from harness.datasets.language import detect_language, facts_sample, is_other_language
from harness.datasets.named import NAMED
from harness.datasets.splits import SPLITS
from harness.errors import InputError, did_you_mean

_PARTS = {part: part for part in (*SPLITS, "charges")} | dict.fromkeys(
    ("val", "valid", "validation"), "dev"
)


def load_dataset(source: str | Path, language: Language | None = None) -> Dataset:
    """A named dataset, one file of cases (its test split), or a folder of splits."""
    if isinstance(source, str) and source in NAMED:
        return _load_named(source, language)
    path = Path(source).expanduser()
    if source == "" or not path.exists():
        raise InputError(
            f'There is no dataset, file or folder "{source}".'
            f"{did_you_mean(str(source).lower(), NAMED)} Give a path, or one of {', '.join(NAMED)}."
        )
    for named in NAMED.values():
        if path.resolve() == named.folder.resolve():
            return _load_named(named.name, language)
    name = path.resolve().name if path.is_dir() else path.stem
    if name.casefold() in NAMED:  # published figures are matched to a dataset by its name
        name += "-local"
    files = folder_files(path) if path.is_dir() else {"test": path}
    if not files.keys() & SPLITS:
        raise InputError(
            f"{path}: this folder has no train, dev or test file. Name one so, with an ending of "
            f"{', '.join(SUFFIXES)}, or give the path of a file."
        )
    return _load(name, str(source), files, language)


def folder_files(folder: Path) -> dict[str, Path]:
    """The folder's file for each split, and for `charges`, as far as it has them."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        part = _PARTS.get(path.stem.casefold())
        if part and path.suffix.lower() in SUFFIXES + UNREAD_SUFFIXES:
            if part in files:
                raise InputError(
                    f"{folder}: both {files[part].name} and {path.name} could be its {part} file. "
                    "Move one away."
                )
            files[part] = path
    return files


def _load_named(name: str, language: Language | None) -> Dataset:
    named = NAMED[name]
    files = {
        part: fetch(file, named.folder) if isinstance(file, RemoteFile) else file
        for part, file in named.files.items()
    }
    dataset = _load(name, name, files, language, named.stray_labels, named.notes)
    if named.aliases is None:
        return dataset
    # Added once the labels are read, so that an alias can never change a gold label.
    aliases = {charge.name: charge.aliases for charge in read_charges(named.aliases)}
    charges = (replace(charge, aliases=aliases.get(charge.name, ())) for charge in dataset.charges)
    return replace(dataset, charges=tuple(charges))


def _load(
    name: str,
    source: str,
    files: Mapping[str, Path],
    language: Language | None,
    strays: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Dataset:
    read = {split: read_cases(files[split]) for split in SPLITS if split in files}
    notes = [*notes, *(note for file in read.values() for note in file.notes)]
    listed = read_charges(files["charges"]) if "charges" in files else ()
    charges, readings = read_labels(read.values(), listed, strays)
    if readings:
        notes.append(describe(readings))
    if strays:
        notes.append(
            f"Training labels outside the {len(charges)} charges are left out: {', '.join(strays)}."
        )
    splits = {split: file.examples for split, file in read.items()}
    if readings := readings | dict.fromkeys(strays, ()):
        splits = {
            split: tuple(relabelled(example, readings) for example in examples)
            for split, examples in splits.items()
        }
    if language is None:
        sample = facts_sample(splits)
        language = detect_language(sample)
        if is_other_language(sample):
            notes.append(
                f'The facts are neither Chinese nor English, so prompts take the "{language}" '
                "template. --template gives one of your own."
            )
    has_ids = all(file.has_ids for file in read.values())
    return Dataset(
        name, charges, splits, language, tuple(notes), source, _multi_label(splits), has_ids
    )


def _multi_label(splits: Mapping[str, Sequence[Example]]) -> bool:
    """With no training labels to tell, a defendant may have several charges."""
    training = splits.get("train", ())
    return {len(charges) for example in training for charges in example.charges.values()} != {1}
