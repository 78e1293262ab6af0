"""The frozen records that every stage shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

UNNAMED = ""
"""The name of the only defendant in a case that names none."""

Language = Literal["zh", "en"]
Outcome = Literal["answered", "unreadable", "refused", "filtered", "cut_off", "too_long"]
"""How a case ended. Anything but `answered` scores as wrong and is counted by kind."""

Way = Literal["restated", "guessed"]
"""How a reply in prose was read: by a model, or by the aligner's best guess."""

ELEMENT_KINDS = ("subjective", "act", "result")

ChargesByDefendant = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Span:
    """The passage `facts[start:end]`, with the element kind or the charge that it shows."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Charge:
    """One of a dataset's candidate charges."""

    name: str
    definition: str = ""
    """The legal rule. Line breaks part its sentences."""
    category: str = ""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Case:
    """All that a predictor may see. It holds no label."""

    id: str
    facts: str
    defendants: tuple[str, ...] = (UNNAMED,)
    sentences: tuple[tuple[int, int], ...] = ()
    """Start and end offsets into `facts`, where the dataset marks its sentences."""


@dataclass(frozen=True, slots=True)
class Example:
    """A case with its gold labels."""

    case: Case
    charges: ChargesByDefendant = field(default_factory=dict)
    """Every defendant's charges, or empty for an unlabelled case."""
    elements: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    """Each defendant's crime elements, labelled with one of `ELEMENT_KINDS`."""
    sentence_charges: tuple[tuple[str, ...], ...] = ()
    """The charges that each of `case.sentences` indicates, where those are annotated."""
    columns: Mapping[str, Mapping[str, str]] = field(
        default_factory=dict, compare=False, repr=False
    )
    """For each defendant, the user's own columns, such as the court. No predictor sees them."""

    @property
    def is_hard(self) -> bool:
        """Whether the defendants' charges differ (Wei et al., section 3.3)."""
        return len({frozenset(charges) for charges in self.charges.values()}) > 1


@dataclass(frozen=True)
class Dataset:
    """Candidate charges, and examples under `train`, `dev` and `test` as far as they exist."""

    name: str
    charges: tuple[Charge, ...]
    splits: Mapping[str, tuple[Example, ...]]
    language: Language
    notes: tuple[str, ...] = ()
    """What a user should be told once on loading, such as labels that were left out."""
    source: str = field(default="", compare=False)
    """The name or path that it was loaded by."""
    multi_label: bool = True
    """Whether a defendant may have several charges. It shapes prompts, so only `train` tells."""
    has_ids: bool = field(default=True, compare=False)
    """Whether its files give ids. Otherwise a case's id is only its position."""

    @cached_property
    def charge_names(self) -> tuple[str, ...]:
        return tuple(charge.name for charge in self.charges)


@dataclass(frozen=True, slots=True)
class Prediction:
    """A predictor's answer for one case."""

    id: str
    charges: ChargesByDefendant
    """Listed charges only, with a key for every defendant."""
    off_list: ChargesByDefendant = field(default_factory=dict)
    """Answers outside the dataset's charges, for the defendants who got any."""
    unassigned: tuple[str, ...] = ()
    """Charges, listed or not, that the answer tied to nobody."""
    outcome: Outcome = "answered"
    evidence: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    rules: Mapping[str, str] = field(default_factory=dict)
    """For each defendant, the charge whose legal rule matched the evidence best."""
    confidence: Mapping[str, float] = field(default_factory=dict)
    read: Way | None = None
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict, compare=False)
    """For each defendant, any score from 0 to 1 by charge. A run does not keep them."""

    @classmethod
    def empty(cls, case: Case, outcome: Outcome) -> "Prediction":
        return cls(case.id, dict.fromkeys(case.defendants, ()), outcome=outcome)
