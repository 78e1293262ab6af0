"""The settings of `run`, which `predict`, `score`, suites and the API share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from harness.backends.options import ModelOptions
from harness.cases import Language
from harness.options import listed

MODELS_FOLDER = Path("trained_models")
FALLBACK_MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"

Spec = str | Callable[..., Any]
"""A name or, from Python, the function itself."""
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
Specs = Annotated[tuple[Spec, ...], BeforeValidator(listed)]
Source = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]


def _prices(value: Any) -> list[Any]:
    prices = listed(re.split("[,，]", value) if isinstance(value, str) else value)
    if len(prices) not in (2, 3):
        raise ValueError(
            "a model has two or three prices, as in openai/NAME=2.5,10 or =2.5,10,1.25"
        )
    return prices


Prices = Annotated[tuple[NonNegativeFloat, ...], BeforeValidator(_prices)]


class RunSettings(ModelOptions):
    dataset: Source = "demo"
    """demo, mud, aci, lawbench, or the path of a file or folder of cases"""
    split: str = "test"
    """train, dev or test"""
    model: Specs = ()
    """openai/NAME, vllm/HUB_ID, hf/HUB_ID, trained/NAME, file/PATH or FILE.py:NAME; repeatable"""
    strategy: Specs = ()
    """direct, reason, elements, per-defendant or FILE.py:NAME (default: direct); repeatable"""
    method: Names = ()
    """zero-shot, fixed-N or similar-N; repeatable"""
    template: Names = ()
    """a template's name or file; repeatable"""
    samples: int = Field(1, ge=1, le=1000)
    """give each defendant the majority of up to this many replies"""
    retriever: Spec = "bm25"
    """what ranks similar-N: bm25, dense/HUB_ID or FILE.py:NAME"""
    candidates: str | None = None
    """trained/NAME:K offers each defendant's K best charges; similar:K, those of K neighbours"""
    ensemble: bool = False
    """the models vote, as one row"""
    escalate: Spec | dict[str, Any] | None = None
    """a second model, for the cases whose confidence is under --below"""
    below: float | None = Field(None, ge=0, le=1)
    """for --escalate: a confidence from 0 to 1"""
    reader: str | dict[str, Any] | None = None
    """the LLM that restates a reply in prose, or none (default: the one that wrote it)"""
    multi_label: bool | None = None
    """whether a defendant may have several charges (default: yes, unless train shows one each)"""
    language: Language | None = None
    """language of the template (default: the cases')"""
    fact_tokens: PositiveInt | None = None
    """cut the facts in prompts after this many tokens; the MUD paper used 500"""
    variant: Names = ()
    """trained/: standard, oracle or one of ejudge's ablations; repeatable"""
    limit: PositiveInt | None = None
    """score a fixed random sample of this many cases"""
    seed: Annotated[tuple[NonNegativeInt, ...], BeforeValidator(listed)] = ()
    """draws the fixed demonstrations, the samples and the shuffle (default: 0); repeatable"""
    perturb: Literal["shuffle"] | None = None
    """reorder each case's defendants and swap their names to match"""
    fresh: bool = False
    """set aside the model's stored replies, because it has changed under the same name"""
    dry_run: bool = False
    """count requests, tokens and cost; send nothing"""
    price: dict[str, Prices] = Field(default_factory=dict)
    """one model's prices of a million tokens, as SPEC=INPUT,OUTPUT[,CACHED]; repeatable"""
    max_cost: NonNegativeFloat | None = None
    """send no more requests once this command has spent so much"""
    results: Path = Path("results")
    """folder of run folders and the leaderboard"""
    models: Path = MODELS_FOLDER
    """folder of trained models"""

    @property
    def seeds(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.seed or [0]))
