"""EJudge as the paper has it: the facts are read, and then each defendant's elements apart."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from harness.cases import Case, Span
from harness.models.architectures.ejudge.judge import Judge, cosines, identity
from harness.models.base import Arrays, Choice, Item, Task
from harness.models.inputs.passages import clauses_of, element_evidence
from harness.models.layers.elements import Selection
from harness.models.network import surprise

# The paper's grid. Its η of 1 is the -V ablation, and it has no gamma.
ETAS = (3, 5)
ALPHAS = (0.1, 0.3, 0.5)
BETAS = (0.5, 0.3, 0.1)
GAMMAS = (0.5, 0.3, 0.0)
ANNOTATED_SHARE = 0.5
"""How often a training step reads the annotated elements in place of the extracted ones."""


class TwoPasses(Judge):
    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        if self.device.type == "cpu":  # there, scoring dev costs a third of an epoch
            self.scored_epochs = 1
        width = self.encoder.width
        self.facts_projection = identity(width)
        self.plain_classifier = (
            nn.Linear(width, len(task.charges)) if self.recipe.ablation else None
        )

    def read(self, items: list[Item]) -> tuple[dict[str, Tensor], Selection]:
        """Each module's (defendants, classes) logits."""
        encoded = self.encoder([(item.case, item.defendant) for item in items])
        selection = self.element_selector(items, encoded)
        excerpts = map(self._excerpt, items, selection.unpadded(selection.extracted))
        apart = self.encoder([(c, item.defendant) for c, item in zip(excerpts, items, strict=True)])
        facts = self.dropout(encoded.pool())  # h_f
        elements = self.dropout(apart.mean())  # h_e
        views = torch.stack([self.element_projection(elements), self.facts_projection(facts)])
        by_elements, by_facts = (
            self.plain_classifier(views)
            if self.plain_classifier
            else cosines(views, self.rules()) / self.recipe.temperature
        )
        categories = self.category_selector(torch.cat([facts, elements], dim=-1))
        return {"categories": categories, "rules": by_elements, "facts": by_facts}, selection

    def _excerpt(self, item: Item, extracted: Tensor) -> Case:
        annotated = item.example.elements.get(item.defendant)
        if annotated and (not self.training or torch.rand(()) < ANNOTATED_SHARE):
            return excerpt(item.case, annotated)
        return excerpt(item.case, element_evidence(clauses_of(item.case.facts), extracted.numpy()))

    def terms(self, items: list[Item]) -> tuple[Tensor, Tensor]:
        logits, selection = self.read(items)
        shares = self.shares(items)
        losses = (
            selection.losses  # eq. 3
            + surprise(logits["categories"], shares @ self.membership)  # eq. 4
            + surprise(logits["rules"], shares)  # the contrast as the Verifier will ask it
            + surprise(logits["facts"], shares)
        )
        return self.mean(losses, items), logits["rules"][:, None]

    def contrast(self, rows: Tensor, items: list[Item]) -> Tensor:
        return 0 * rows.sum() if self.plain_classifier else super().contrast(rows, items)

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        logits, selection = self.read(items)
        return [
            {key: rows[row] for key, rows in logits.items()} | {"kinds": kinds}
            for row, kinds in enumerate(selection.unpadded(selection.given))
        ]

    def choices(self) -> list[Choice]:
        grid = product(ETAS, ALPHAS, BETAS, GAMMAS, super().choices())
        names = ("eta", "alpha", "beta", "gamma")
        return [dict(zip(names, values, strict=True)) | rest for *values, rest in grid]

    def matches(self, output: Arrays, choice: Choice) -> np.ndarray:
        return choice["beta"] * output["rules"] + choice["gamma"] * output["facts"]

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            "Rule vectors are centred, and the elements' vector has a linear projection.",
            "The Verifier takes the cosines over τ, so that both of its terms are logits.",
            "The whole facts are matched to the rules too, with a weight γ that dev chooses.",
            *(["The last epoch is kept, not the best."] if self.scored_epochs else []),
        ]


def excerpt(case: Case, spans: Iterable[Span]) -> Case:
    """The passages as one text, in order, each once."""
    pieces, end = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        if piece := case.facts[max(end, span.start) : span.end].strip(" \n,;.，；。"):
            pieces.append(piece)
        end = max(end, span.end)
    separator = "; " if case.facts.isascii() else "，"
    return Case(case.id, separator.join(pieces) or case.facts, case.defendants)
