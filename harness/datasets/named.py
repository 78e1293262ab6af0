"""The datasets that are known by name: who made them, and where their files come from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.datasets.downloads import RemoteFile
from harness.files import data_folder

PACKAGED = Path(__file__).parent
_MUD = "xuqi220/MUD/6ffc116896ea95b1752a0473f354164cc5152f91"
_ACI = "Law-AI/automatic-charge-identification/21aa4c30e684e70859306f0a6370b3fda4cb30fb"
_LAWBENCH = "open-compass/LawBench/e30981bb3ff54c41571f222e0b23e92d27375388"
_CAIL2018 = "china-ai-law-challenge/CAIL2018/599781ffcbfb33237580c6766afe3af9e1ff7229"


@dataclass(frozen=True)
class NamedDataset:
    name: str
    summary: str
    files: Mapping[str, RemoteFile | Path]
    """Each split's file, and the one under `charges`."""
    stray_labels: tuple[str, ...] = ()
    """Training labels that the authors' own list of charges lacks."""
    notes: tuple[str, ...] = ()
    aliases: Path | None = None
    """A charge file with model-written aliases, which the authors' list lacks."""

    @property
    def downloads(self) -> list[RemoteFile]:
        return [file for file in self.files.values() if isinstance(file, RemoteFile)]

    @property
    def folder(self) -> Path:
        return (data_folder() if self.downloads else PACKAGED) / self.name


_DATASETS = (
    NamedDataset(
        "demo",
        "Invented English cases, model-written; not a benchmark",
        {part: PACKAGED / "demo" / f"{part}.jsonl" for part in ("train", "dev", "test", "charges")},
        notes=("The demo's cases and labels are invented and model-written. It is no benchmark.",),
    ),
    NamedDataset(
        "mud",
        "Chinese cases with two to four defendants (Wei et al., ACL 2024)",
        {
            "train": RemoteFile(
                _MUD,
                "datasets_anonymized/all/train.json",
                "2d2fe6734531ef880331db62566bb0c3f029997f5c9589f40ab7823c564d0029",
            ),
            "dev": RemoteFile(
                _MUD,
                "datasets_anonymized/all/dev.json",
                "d25897fcaff0ba9145a88fbfbe6d1e1047cae311ca281aa1d98dcb9df153f3e3",
            ),
            "test": RemoteFile(
                _MUD,
                "datasets_anonymized/all/test.json",
                "b6759257bbbd4900bdad11147dcd086520f0cd2b3202f27a65daa61d9e0747aa",
            ),
            # The data holds no legal rules, so these definitions and aliases are model-written.
            "charges": PACKAGED / "mud_charges.jsonl",
        },
    ),
    NamedDataset(
        "aci",
        "Indian cases in English with several charges each (Paul et al., COLING 2020)",
        {
            "train": RemoteFile(
                _ACI,
                "data/Train-Sent.jsonl",
                "61c0c487e2d4c3ebaca7d3bc67fbc58e1623e2d551b94604ff077cb621b9c5b7",
            ),
            "test": RemoteFile(
                _ACI,
                "data/Test-Doc.jsonl",
                "ef649efefc3f45e0b6985d45a3579011606d900ef2625a9bece2f915eff318eb",
            ),
            "charges": RemoteFile(
                _ACI,
                "data/Labels.jsonl",
                "ea00d9366c6035208246c79ac3435e7ef70d609c1261b1f76460b8e73e40f151",
            ),
        },
        stray_labels=(
            "causing miscarriage",
            "offence by public servant",
            "receiving stolen property",
            "wrongful restraint",
        ),
        aliases=PACKAGED / "aci_aliases.jsonl",
    ),
    NamedDataset(
        "lawbench",
        "Chinese CAIL2018 cases, test split only (LawBench task 3-3)",
        {
            "test": RemoteFile(
                _LAWBENCH,
                "data/zero_shot/3-3.json",
                "64378a7d7c3548cbe336d989f50a1301ba531ef53fc97b4dd879fda7e6fec755",
            ),
            "charges": RemoteFile(
                _CAIL2018,
                "baseline/accu.txt",
                "4d6b829247baa7cc5b7b43cf87d9fcd527b67a8458718ee36e550051bde4c1a3",
            ),
        },
        aliases=PACKAGED / "lawbench_aliases.jsonl",
    ),
)
NAMED = {dataset.name: dataset for dataset in _DATASETS}
