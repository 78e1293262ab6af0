"""A table with a row for each charge, for the baselines that need more than its definition."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from harness.cases import Charge, Dataset
from harness.datasets.charges import read_charge_table
from harness.errors import InputError
from harness.files import write_json
from harness.models.base import Task
from harness.models.layers.word_network import WordNetwork, WordsRecipe
from harness.models.recipe import WRITTEN, Need, Values

SHIPPED = Path(__file__).parents[1] / "tables"
TABLE_FILE = "table.json"

Table = dict[str, list[str]]
"""Each column's cells, in the order of the charges."""


class TableRecipe(WordsRecipe):
    shipped: ClassVar[str]
    stands_in: ClassVar[Need] = "categories"
    """What serves where there is no table."""
    table: str | None = None
    """a table with a row for each charge, or 'written' for ours (default: ours, if it fits)"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        shared = super().defaults(dataset, asked, device)
        try:
            read_charge_table(SHIPPED / cls.shipped, dataset.charge_names)
        except InputError:
            return shared
        return {**shared, "table": WRITTEN}

    @property
    def needs(self) -> set[Need]:
        return set() if self.table else {self.stands_in}

    def read_table(self, charges: Sequence[str]) -> Table | None:
        if not self.table:
            return None
        path = SHIPPED / self.shipped if self.table == WRITTEN else Path(self.table).expanduser()
        return read_charge_table(path, charges)


class OnTable(WordNetwork):
    recipe: TableRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.table: Table
        if folder:
            self.table = dict(json.loads((folder / TABLE_FILE).read_bytes()))
        else:
            self.table = self.recipe.read_table(self.charge_names) or self.stand_in(task.charges)

    @abstractmethod
    def stand_in(self, charges: Sequence[Charge]) -> Table:
        """The table that the dataset's own categories or definitions give."""

    def save_assets(self, folder: Path) -> None:
        write_json(folder / TABLE_FILE, list(self.table.items()))

    def departures(self) -> list[str]:
        recipe = self.recipe
        source = f"comes from the dataset's {recipe.stands_in}"
        if recipe.table:
            source = "is model-written" if recipe.table == WRITTEN else f"is `{recipe.table}`"
        return [*super().departures(), f"The table of charges ({', '.join(self.table)}) {source}."]
