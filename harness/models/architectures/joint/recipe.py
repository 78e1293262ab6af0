"""The settings of `joint`."""

from pydantic import Field, PositiveFloat

from harness.cases import Dataset
from harness.errors import InputError
from harness.models.layers.fine_tuning import base_encoder
from harness.models.layers.frozen import NO_TAGGER, frozen_defaults
from harness.models.recipe import NetworkRecipe, Values, is_large, unsearched
from harness.options import flag

FINE_TUNING = {
    "encoder_learning_rate": 1e-4,
    "kept_share": 0.75,
    "frozen_share": 0.2,
    "token_drop": 0.15,
}


class JointRecipe(NetworkRecipe):
    fine_tune: bool
    """train the encoder too (default: with over 500 training cases)"""
    encoder: str
    """Hugging Face id or folder of the pretrained encoder"""
    encoder_learning_rate: PositiveFloat | None = None
    """peak rate for a fine-tuned encoder"""
    kept_share: float | None = Field(default=None, gt=0, le=1)
    """share of a fine-tuned encoder's layers, from the bottom, that are used"""
    frozen_share: float | None = Field(default=None, ge=0, lt=1)
    """share of a fine-tuned encoder's layers, from the bottom, that stay as pretrained"""
    token_drop: float | None = Field(default=None, ge=0, lt=1)
    """share of words that a training step hides from the layers above the frozen ones"""
    entity_model: str | None = None
    """with a frozen encoder, the token classifier that finds the names to mask, or 'none'"""
    document_view: bool = False
    """add a linear view of the whole facts, beside the one that reads each sentence"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        fine_tune = asked.get("fine_tune", is_large(dataset))
        if unused := set(asked) & ({"entity_model"} if fine_tune else set(FINE_TUNING)):
            raise InputError(f"joint has no use for {flag(min(unused))}. Leave it out.")
        if not fine_tune:
            return {**frozen_defaults(dataset), "fine_tune": False, "epochs": 6}
        tuned = {"fine_tune": True, "encoder": base_encoder(dataset), "epochs": 8}
        return {**tuned, **FINE_TUNING, **unsearched(asked)}

    @property
    def pretrained(self) -> list[str]:
        return [name for name in (self.encoder, self.entity_model) if name and name != NO_TAGGER]
