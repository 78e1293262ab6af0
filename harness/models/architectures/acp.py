"""`acp` (Hu et al., COLING 2018), a baseline of Paul et al., 2020."""

from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Charge
from harness.errors import InputError
from harness.models.base import Item, Task
from harness.models.layers.attention import WIDTH, BiGru, States
from harness.models.layers.charge_table import OnTable, Table, TableRecipe
from harness.models.layers.word_network import Words

YES, NO = "yes", "no"


class AcpRecipe(TableRecipe):
    shipped = "attributes.csv"


class Acp(OnTable):
    """ACP: attributes that charges share, such as violence, each steer an attention."""

    recipe: AcpRecipe
    said: Tensor  # (yes and no, charges, attributes)

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        cells = [[cell.casefold() for cell in column] for column in self.table.values()]
        if odd := {cell for column in cells for cell in column} - {YES, NO, ""}:
            raise InputError(
                f'{self.recipe.table}: "{min(odd)}" is no attribute value. Write yes or no, or '
                "leave the cell empty where the attribute does not apply."
            )
        said = [[[cell == word for cell in column] for column in cells] for word in (YES, NO)]
        self.register_buffer("said", torch.tensor(said).float().mT, persistent=False)
        self.gru = BiGru()
        self.key = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh())
        self.queries = nn.Linear(WIDTH, len(cells), bias=False)
        self.attribute_heads = nn.Linear(WIDTH, len(cells))
        self.classifier = nn.Linear(2 * WIDTH, len(task.charges))

    def stand_in(self, charges: Sequence[Charge]) -> Table:
        categories = dict.fromkeys(charge.category for charge in charges)
        return {one: [YES if c.category == one else NO for c in charges] for one in categories}

    def read(self, words: Words) -> tuple[Tensor, Tensor]:
        """(passages, charges) and (passages, attributes) logits."""
        states = States(self.dropout(words.read(self.gru).values), words.lengths)
        attention = self.queries(self.key(states.values)).permute(2, 0, 1)
        summaries = states.weighted(attention)  # (attributes, passages, width)
        heads = self.attribute_heads
        attributes = torch.einsum("apw,aw->pa", summaries, heads.weight) + heads.bias
        return self.classifier(torch.cat([states.max(), summaries.sum(0)], dim=1)), attributes

    def scores(self, words: Words) -> Tensor:
        return self.probabilities(self.read(words)[0])

    def losses(self, words: Words, items: list[Item]) -> Tensor:
        gold = self.passage_gold(items)
        charges, attributes = self.read(words)
        some_yes, some_no = gold @ self.said > 0
        each = F.binary_cross_entropy_with_logits(attributes, some_yes.float(), reduction="none")
        is_settled = some_yes != some_no
        return self.charge_losses(charges, gold) + torch.where(is_settled, each, 0).mean(1)

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            "One bidirectional layer reads the words.",
            "An attribute on which a passage's charges disagree is left out of its loss.",
        ]


ARCHITECTURE = Acp
