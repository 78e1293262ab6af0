"""What the models that fine-tune an encoder, and read a case for each defendant, share."""

from pathlib import Path

from pydantic import Field, PositiveFloat
from torch import nn

from harness.cases import Dataset
from harness.hardware import choose_device
from harness.models.base import Task, holding
from harness.models.layers.case_encoder import CaseEncoder
from harness.models.layers.stack import Layers
from harness.models.network import Network
from harness.models.recipe import NetworkRecipe, Values, is_large, unsearched


class FineTuningRecipe(NetworkRecipe):
    encoder: str
    """Hugging Face id or folder of the pretrained encoder"""
    encoder_learning_rate: PositiveFloat
    """peak rate for the encoder"""
    kept_share: float = Field(default=1.0, gt=0, le=1)
    """share of the encoder's layers, from the bottom, that are used"""
    frozen_share: float = Field(ge=0, lt=1)
    """share of the encoder's layers, from the bottom, that stay as pretrained"""
    shared_share: float = Field(ge=0, lt=1)
    """share of the encoder's layers, from the bottom, that read a case once for all defendants"""
    token_drop: float = Field(ge=0, lt=1)
    """share of tokens that a training step hides from the layers above the frozen ones"""
    merge_words: bool = False
    """above the frozen layers, keep one state for each word"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        shared = {"encoder": base_encoder(dataset), "learning_rate": 5e-4}
        if on_gpu(device):  # the MUD paper's recipe; five cases hold about its 12 defendants
            schedule = {"epochs": 20, "batch_size": 5, "encoder_learning_rate": 1e-5}
            layers = {"frozen_share": 0.0, "shared_share": 0.0, "token_drop": 0.0}
        else:
            epochs = 4 if is_large(dataset) else 15
            schedule = {"epochs": epochs, "batch_size": 8, "encoder_learning_rate": 8e-5}
            layers = {"frozen_share": 0.33, "shared_share": 0.9, "token_drop": 0.3}
        return {**shared, **schedule, **layers, **unsearched(asked)}

    @property
    def pretrained(self) -> list[str]:
        return [self.encoder]


def base_encoder(dataset: Dataset) -> str:
    return f"google-bert/bert-base-{'chinese' if dataset.language == 'zh' else 'uncased'}"


def on_gpu(device: str | None) -> bool:
    return choose_device(device).type == "cuda"


class FineTuned(Network):
    recipe: FineTuningRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        recipe = self.recipe
        layers = Layers(
            kept_share=recipe.kept_share,
            frozen_share=recipe.frozen_share,
            shared_share=recipe.shared_share,
            token_drop=recipe.token_drop,
            merge_words=recipe.merge_words,
        )
        revision = task.revisions.get(recipe.encoder)
        self.encoder = CaseEncoder(recipe.encoder, revision, layers, self.device, folder)
        self.dropout = nn.Dropout(0.1)

    def save_assets(self, folder: Path) -> None:
        self.encoder.save(folder)

    def peak_rate(self, parameter: str) -> float:
        is_pretrained = parameter.startswith("encoder.model.")
        return self.recipe.encoder_learning_rate if is_pretrained else self.recipe.learning_rate

    def departures(self) -> list[str]:
        recipe = self.recipe
        stated: dict[str, object] = {
            f"The encoder is `{recipe.encoder}`, trained for {recipe.epochs} epochs in batches of "
            f"{recipe.batch_size} cases at a peak rate of {recipe.encoder_learning_rate}, with 8% "
            "warm-up. The paper has Chinese RoBERTa, 20 epochs, 12 defendants, 1e-5 "
            "and 800 steps.": True,
            "Facts are read whole, in several windows if need be, not cut at 500 tokens.": True,
            "Each name becomes a letter, in the order in which the facts first give the names, so "
            "neither the list of defendants nor MUD's own letters reach the model.": True,
            "Learned vectors mark the defendant's name, the clauses about them and the other "
            "names, and half of the facts' vector is the mean state of their name.": True,
            "On a CPU, attention has no dropout.": self.device.type == "cpu",
        }
        return [*holding(stated), *self.encoder.departures()]
