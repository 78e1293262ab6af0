"""What `run.json` says of a run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

FORMAT_VERSION = 2
LABELS = ("model", "method", "strategy", "template", "decode", "variant", "seed")
"""What a row of the leaderboard is called by."""


@dataclass(frozen=True)
class RunInfo:
    """What was run, and how."""

    dataset: str
    source: str
    """What `load_dataset` takes to find the dataset again."""
    split: str
    model: str
    method: str = ""
    strategy: str = ""
    template: str = ""
    decode: str = ""
    variant: str = ""
    seed: int | None = None
    limit: int | None = None
    served: str = ""
    """The name under which the server answered."""
    date: str = ""
    """When it first gave these answers, in UTC."""
    settings: dict[str, Any] = field(default_factory=dict)
    """All else that sets the run apart, and so goes into its name."""
    details: dict[str, Any] = field(default_factory=dict)
    """What is recorded but leaves the name alone, such as the device."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    seconds: float | None = None
    cost_per_1000: float | None = None
    """Of 1,000 such cases, stored replies included."""
    prices: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """What the cost was reckoned with, by model."""
    latency_median: float | None = None
    latency_p95: float | None = None
    """Seconds for one case."""
    shortened: int = 0
    """Cases that lost demonstrations to the context window."""
    replaced: int = 0
    """Cases in which a demonstration that the service rejected gave way to the next."""
    restated: int = 0
    guessed: int = 0
    placeholder: int = 0
    """Cases whose answer copies the prompt's placeholder."""
    escalated: float | None = None
    """For a cascade, the percentage of cases that went to the second model."""
    shortlist_recall: float | None = None
    """The percentage of defendants whose right charges were all among the candidates."""
    working_folder: str = ""
    """The way from the results folder to where a trained model's relative path starts."""
    flags: dict[str, Any] = field(default_factory=dict)
    """What makes this run again, beside its label, in a suite's form."""


@dataclass(frozen=True)
class Part:
    """One model of a run: the only one, or a member of an ensemble or a cascade."""

    label: Mapping[str, Any]
    """Its own `LABELS`, and `served`."""
    settings: Mapping[str, Any]
    details: Mapping[str, Any]

    @property
    def is_trained(self) -> bool:
        return "weights_hash" in self.settings


class _Shapes(BaseModel):
    """The settings and details that are looked into. All others are only compared."""

    members: list[dict[str, Any]] = []
    variants: list[str] = []
    model: str = ""
    request: dict[str, Any] = {}
    sampling: dict[str, Any] = {}
    engine_args: dict[str, Any] = {}
    recipe: dict[str, Any] = {}
    aligner: int = 1
    credit: str = ""
    command: str = ""
    folder: str = ""


class _Table(BaseModel):
    model: str


class _Flags(BaseModel):
    """A plan checks the rest."""

    model: list[_Table]
    escalate: _Table | None = None
    strategy: str = ""


def parts_of(info: RunInfo) -> list[Part]:
    """Raises `ValueError` where the settings or details have the wrong shape."""
    if info.flags:
        _Flags.model_validate(info.flags)
    label = {key: getattr(info, key) for key in (*LABELS, "served")}
    return list(leaves(Part(label, info.settings, info.details)))


def leaves(part: Part) -> Iterator[Part]:
    settings, details = map(_Shapes.model_validate, (part.settings, part.details))
    if not settings.members:
        yield part
        return
    for member, own_details in zip(settings.members, details.members, strict=True):
        label = {key: member.get(key, "") for key in part.label}
        label["variant"] = "+".join(_Shapes.model_validate(member).variants)
        own = {key: value for key, value in member.items() if key not in (*label, "variants")}
        yield from leaves(Part(label, own, own_details))
