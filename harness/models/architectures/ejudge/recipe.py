"""EJudge's settings."""

from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt

from harness.cases import Dataset
from harness.errors import InputError
from harness.models.layers.fine_tuning import FineTuningRecipe, on_gpu
from harness.models.recipe import Need, Values, is_large

TEMPERATURES = (0.1, 0.05, 0.01)
LIGHTER = {
    "epochs": 5,
    "encoder_learning_rate": 1e-4,
    "kept_share": 0.83,
    "frozen_share": 0.4,
    "shared_share": 0.4,
    "token_drop": 0.25,
    "merge_words": True,
    "one_per_charge": True,
    "rule_interval": 4,
}
"""What lets a processor learn from thousands of cases in about an hour."""


class EJudgeRecipe(FineTuningRecipe):
    one_pass: bool = False
    """the quick form: pool the elements from the facts' states, and never encode them apart"""
    temperature: PositiveFloat = 0.1
    """the contrastive temperature τ"""
    search_temperature: bool = False
    """train once for each τ of the paper's grid, and keep the best on dev"""
    tune_rules: bool = True
    """encode the legal rules anew at every step (default: yes, but for --one-pass on a CPU)"""
    rule_interval: PositiveInt = 1
    """let the gradient reach the encoder through the rules only at every so many steps"""
    one_per_charge: bool = False
    """in each epoch, read one of a case's defendants for all who share their charges"""
    ablation: Literal["no-rule-selector"] | None = None
    """train a linear classifier in place of the Rule Selector"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        shared = super().defaults(dataset, asked, device)
        if asked.get("one_pass") and asked.get("ablation"):
            raise InputError("--one-pass has that ablation built in: see `harness run --variant`.")
        if on_gpu(device):
            return shared
        if asked.get("one_pass"):
            return {**shared, "epochs": 6 if is_large(dataset) else 15, "tune_rules": False}
        return {**shared, "shared_share": 0.33, **(LIGHTER if is_large(dataset) else {})}

    @classmethod
    def upgraded(cls, stored: Values) -> Values:
        return {**stored, "one_pass": True}

    @property
    def needs(self) -> set[Need]:
        return {"crime elements", "categories", "definitions"}

    @property
    def own_variant(self) -> list[str]:
        return ["one-pass"] if self.one_pass else list(filter(None, [self.ablation]))

    @property
    def run_variants(self) -> tuple[str, ...]:
        built_in = ["no-rule-selector"] if self.one_pass else []
        return ("oracle", "no-category-selector", *built_in, "no-verifier")

    def candidates(self) -> list[Self]:
        recipes = super().candidates()
        values = TEMPERATURES if self.search_temperature else [self.temperature]
        return [r.model_copy(update={"temperature": value}) for r in recipes for value in values]
