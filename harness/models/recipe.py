"""The settings of one training, and what follows from them. Each architecture extends them."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from harness.cases import Dataset
from harness.options import Options

Values = Mapping[str, Any]
Need = Literal["crime elements", "sentence labels", "categories", "definitions"]

FEW_CASES = 500
WRITTEN = "written"
EXTRA_WEIGHTS = (1.0, 0.3)


class Recipe(Options):
    cross_validates: ClassVar[bool] = True
    """Whether, without a dev split, every fold is held out in turn. Otherwise only one is."""

    seed: NonNegativeInt = 0
    """seed for the first weights, the folds and the order of batches"""
    subset: Literal["easy", "hard"] | None = None
    """train and select on these cases alone"""
    extra: tuple[str, ...] = ()
    """a file or folder of more training cases, or 'written' for our own; repeatable"""
    extra_weight: float | None = Field(default=None, gt=0, le=1)
    """what an extra case counts for, beside one of the dataset's own (default: chosen on dev)"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        """The defaults that depend on the data, the hardware or the other settings."""
        return {}

    @classmethod
    def upgraded(cls, stored: Values) -> Values:
        """A recipe of format 1, with what it left unsaid."""
        return stored

    @property
    def needs(self) -> set[Need]:
        """What the dataset must have."""
        return set()

    @property
    def pretrained(self) -> list[str]:
        """The Hugging Face models whose revisions are pinned."""
        return []

    @property
    def notes(self) -> list[str]:
        """What the command and the card say about these settings."""
        return []

    @property
    def own_variant(self) -> list[str]:
        """Words for the architecture's own settings that set a model apart from its standard."""
        return []

    @property
    def run_variants(self) -> tuple[str, ...]:
        """What `harness run --variant` can ask of the finished weights."""
        return ()

    @property
    def variant(self) -> list[str]:
        subset = [f"{self.subset}-only"] if self.subset else []
        added = {WRITTEN if source == WRITTEN else "extra" for source in self.extra}
        return [*self.own_variant, *subset, *sorted(added)]

    def candidates(self) -> list[Self]:
        """The recipes to train. The best on held-out cases is kept, and the first wins a tie."""
        if self.extra and self.extra_weight is None:
            return [self.model_copy(update={"extra_weight": weight}) for weight in EXTRA_WEIGHTS]
        return [self]

    def stored(self) -> dict[str, Any]:
        unset = set() if self.extra else {"extra"}
        return self.model_dump(mode="json", exclude=unset, exclude_none=True)


class NetworkRecipe(Recipe):
    epochs: PositiveInt = 10
    """passes over the training split"""
    batch_size: PositiveInt = 8
    """cases per step, over all processes"""
    learning_rate: PositiveFloat = 1e-3
    """peak rate for new layers"""
    extra_order: Literal["mixed", "first"] | None = None
    """whether extra cases are mixed into each epoch, or learned first (default: chosen on dev)"""

    def candidates(self) -> list[Self]:
        weighted = super().candidates()
        if not self.extra or self.extra_order:
            return weighted
        orders = [{"extra_order": "mixed"}, {"extra_order": "first"}]
        return [recipe.model_copy(update=order) for order in orders for recipe in weighted]


def is_large(dataset: Dataset) -> bool:
    return len(dataset.splits["train"]) > FEW_CASES


def unsearched(asked: Values) -> Values:
    """For a training that takes too long to repeat for each way of using extra cases."""
    return {"extra_weight": 1.0, "extra_order": "mixed"} if asked.get("extra") else {}
