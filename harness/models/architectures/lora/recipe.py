"""The settings of `lora`."""

from pydantic import PositiveInt

from harness.cases import Dataset, Language
from harness.models.layers.fine_tuning import on_gpu
from harness.models.recipe import NetworkRecipe, Values, unsearched

ON_GPU = {
    "encoder": "Qwen/Qwen2.5-7B-Instruct",
    "epochs": 3,
    "batch_size": 8,
    "learning_rate": 2e-4,
    "fact_tokens": 3000,
    "gradient_checkpointing": True,
}
ON_CPU = {
    "encoder": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "epochs": 2,
    "batch_size": 2,
    "learning_rate": 5e-4,
    "fact_tokens": 500,
    "gradient_checkpointing": False,
}


class LoraRecipe(NetworkRecipe):
    cross_validates = False

    encoder: str
    """Hugging Face id or folder of the chat model to adapt"""
    rank: PositiveInt = 16
    """rank of the update to each linear layer"""
    fact_tokens: PositiveInt
    """cut the facts after this many words, marks or Chinese characters"""
    gradient_checkpointing: bool
    """save memory by computing each layer again for its gradient"""
    language: Language
    """language of the prompt"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        sized = ON_GPU if on_gpu(device) else ON_CPU
        return {**sized, "language": dataset.language, **unsearched(asked)}

    @property
    def pretrained(self) -> list[str]:
        return [self.encoder]

    @property
    def notes(self) -> list[str]:
        return [
            f"The base model is `{self.encoder}`. It reads the first {self.fact_tokens} tokens of "
            "a case's facts at most."
        ]
