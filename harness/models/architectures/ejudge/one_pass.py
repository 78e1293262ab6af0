"""EJudge's quick form, in which one reading of the facts serves every module."""

from itertools import product
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from harness.models.architectures.ejudge.judge import Judge, cosines, identity
from harness.models.base import Arrays, Choice, Item, Task
from harness.models.layers.elements import POOLED, Selection
from harness.models.network import surprise

# The paper's grid, with larger values of beta: cosines span far less than logits do.
ETAS = (3, 5, 1)
ALPHAS = (0.5, 0.3, 0.1)
BETAS = (10, 3, 30, 1, 0.5, 0.3, 0.1)


class OnePass(Judge):
    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        self.rule_projection = identity(self.encoder.width, bias=False)
        # Stands in for the Rule Selector in its ablation. It does not train the encoder.
        self.plain_classifier = nn.Linear(2 * self.encoder.width, len(task.charges))

    def read(self, items: list[Item]) -> tuple[dict[str, Tensor], Selection]:
        """Each module's (defendants, views, classes) scores."""
        encoded = self.encoder([(item.case, item.defendant) for item in items])
        selection = self.element_selector(items, encoded)
        joined = self.element_selector.pooled(selection, encoded)
        elements = self.element_projection(self.dropout(joined.chunk(2, -1)[1]))
        scores = {
            "categories": self.category_selector(self.dropout(joined)),
            "rules": cosines(elements, self.rule_projection(self.rules())),
            "plain": self.plain_classifier(joined.detach()),
        }
        return scores, selection

    def terms(self, items: list[Item]) -> tuple[Tensor, Tensor]:
        scores, selection = self.read(items)
        shares, matches = self.shares(items)[:, None], scores["rules"] / self.recipe.temperature
        by_view = (
            surprise(scores["categories"], shares @ self.membership)  # eq. 4
            + surprise(matches, shares)
            + surprise(scores["plain"], shares)
        )
        return self.mean(selection.losses + by_view.mean(1), items), matches

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        scores, selection = self.read(items)
        return [
            {key: rows[row, 0] for key, rows in scores.items()} | {"kinds": kinds}
            for row, kinds in enumerate(selection.unpadded(selection.given))
        ]

    def choices(self) -> list[Choice]:
        grid = product(ETAS, ALPHAS, BETAS, super().choices())
        return [
            {"eta": eta, "alpha": alpha, "beta": beta} | rest for eta, alpha, beta, rest in grid
        ]

    def matches(self, output: Arrays, choice: Choice) -> np.ndarray:
        is_plain = choice.get("variant") == "no-rule-selector"
        return output["plain"] if is_plain else choice["beta"] * output["rules"]

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            POOLED,
            "Rule vectors are centred, and each side of the cosine has a linear projection.",
            "The grid for β also holds 1, 3, 10 and 30.",
            "For -RS, a linear classifier is trained beside the model without changing it.",
        ]
