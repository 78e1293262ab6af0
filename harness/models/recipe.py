"""The settings of one training."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from harness.options import Options

Ablation = Literal[
    "document-only",
    "no-pretrained-vectors",
    "no-class-weights",
    "no-sentence-weighting",
    "gru-matcher",
]


class Recipe(Options):
    """An architecture fills in what is left unset, and refuses what it has no use for."""

    seed: NonNegativeInt = 0
    """seed for the first weights, the folds and the order of batches"""
    subset: Literal["easy", "hard"] | None = None
    """train and select on these cases alone"""
    encoder: str | None = None
    """Hugging Face id or folder of the pretrained encoder"""
    epochs: PositiveInt | None = None
    """passes over the training split"""
    batch_size: PositiveInt | None = None
    """cases per step, over all processes"""
    learning_rate: PositiveFloat | None = None
    """peak rate for new layers"""
    encoder_learning_rate: PositiveFloat | None = None
    """peak rate for the encoder"""
    fine_tune: bool | None = None
    """joint: train the encoder too (default: with over 500 training cases)"""
    kept_share: float | None = Field(default=None, gt=0, le=1)
    """joint: share of the encoder's layers, from the bottom, that it uses"""
    frozen_share: float | None = Field(default=None, ge=0, lt=1)
    """share of the encoder's layers, from the bottom, that stay as pretrained"""
    shared_share: float | None = Field(default=None, ge=0, lt=1)
    """share of the encoder's layers, from the bottom, that read a case once for all defendants"""
    token_drop: float | None = Field(default=None, ge=0, lt=1)
    """share of tokens that a training step hides from the layers above the frozen ones"""
    temperature: PositiveFloat | None = None
    """ejudge: the contrastive temperature τ"""
    tune_rules: bool | None = None
    """ejudge: encode the legal rules anew at every step"""
    elements: bool | None = None
    """encoder: also extract crime elements and classify from them"""
    sentence_encoder: bool | None = None
    """sentence-mtl: read sentences with the encoder in place of the word-level GRU"""
    entity_model: str | None = None
    """token classifier that finds the names to mask, or 'none'"""
    ablation: Ablation | None = None
    """sentence-mtl: leave out or swap one part"""

    @property
    def variant(self) -> list[str]:
        """What sets its rows apart from the architecture's standard ones."""
        parts = [
            self.sentence_encoder and "sentence-encoder",
            self.elements and "elements",
            self.ablation,
            self.subset and f"{self.subset}-only",
        ]
        return [part for part in parts if isinstance(part, str)]
