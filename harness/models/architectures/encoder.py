"""`encoder`: EJudge's -ES ablation and, with `--encoder`, the MUD paper's pretrained baselines."""

from pathlib import Path

from torch import Tensor, nn

from harness.models.base import Arrays, Choice, Item, Task, Verdict
from harness.models.inputs.passages import NONE, clauses_of, element_evidence
from harness.models.layers.elements import BOTH_SOURCES, POOLED, ElementSelector
from harness.models.layers.fine_tuning import FineTuned, FineTuningRecipe
from harness.models.network import Classifier
from harness.models.recipe import Need


class EncoderRecipe(FineTuningRecipe):
    elements: bool = False
    """also extract crime elements and classify from them"""

    @property
    def needs(self) -> set[Need]:
        return {"crime elements"} if self.elements else set()

    @property
    def own_variant(self) -> list[str]:
        return ["elements"] if self.elements else []

    @property
    def run_variants(self) -> tuple[str, ...]:
        return ("oracle",) if self.elements else ()


class Encoder(FineTuned, Classifier):
    """A fine-tuned encoder with a linear classifier."""

    recipe: EncoderRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        width = self.encoder.width
        self.element_selector = ElementSelector(width) if self.recipe.elements else None
        self.classifier = nn.Linear(2 * width if self.recipe.elements else width, len(task.charges))

    def read(self, items: list[Item]) -> tuple[Tensor, list[Tensor], Tensor | float]:
        """(defendants, views, charges) logits, each clause's kinds, and their loss."""
        encoded = self.encoder([(item.case, item.defendant) for item in items])
        if not self.element_selector:
            facts = encoded.pool()[:, None]
            no_kinds = [facts.new_zeros(0, NONE + 1)] * len(items)
            return self.classifier(self.dropout(facts)), no_kinds, 0.0
        selection = self.element_selector(items, encoded)
        joined = self.element_selector.pooled(selection, encoded)
        kinds = selection.unpadded(selection.given)
        return self.classifier(self.dropout(joined)), kinds, selection.losses.mean()

    def loss(self, items: list[Item]) -> Tensor:
        logits, _, element_loss = self.read(items)
        gold = self.gold(items)[:, None].expand_as(logits)
        return self.charge_loss(logits.flatten(0, 1), gold.flatten(0, 1)) + element_loss

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        logits, kinds, _ = self.read(items)
        rows = zip(self.probabilities(logits[:, 0]), kinds, strict=True)
        return [{"charges": charges, "kinds": own} for charges, own in rows]

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        evidence = element_evidence(clauses_of(item.case.facts), output["kinds"])
        return Verdict(self.decide(output, choice), evidence)

    def departures(self) -> list[str]:
        return super().departures() + ([POOLED, BOTH_SOURCES] if self.recipe.elements else [])


ARCHITECTURE = Encoder
