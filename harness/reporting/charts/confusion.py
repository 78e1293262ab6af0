"""The confusion matrix of a run's most frequent charges."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from math import sqrt

import altair as alt

from harness.reporting.charts.panel import (
    BLUE,
    HREF,
    INK,
    RED,
    Mark,
    Spec,
    layer,
    one_line,
    spec_of,
)
from harness.scoring import Metrics
from harness.scoring.metrics import NO_CHARGE

NAMED_CHARGES = 24
CELL = 24  # pixels
Cell = tuple[int, int]
"""Row and column."""


class Matrix:
    """Both the counts and each cell's list of cases go through `cells`, so they agree."""

    def __init__(self, metrics: Metrics) -> None:
        named = list(metrics.charges)[:NAMED_CHARGES]
        self._confusion = metrics.confusion
        self._places = {name: place for place, name in enumerate([*named, NO_CHARGE])}
        self._other = len(self._places)
        self._labels = [*map(one_line, named), "(none)", "(other)"]

    def cells(self, pairs: Iterable[tuple[str, str]]) -> list[Cell]:
        """Where each gold charge and the one given for it fall. Rare hits are left out."""
        return [
            (self._places.get(gold, self._other), self._places.get(given, self._other))
            for gold, given in pairs
            if gold != given or gold in self._places
        ]

    def marks(self) -> list[Mark]:
        counts = Counter(
            cell
            for gold, row in self._confusion.items()
            for given, number in row.items()
            for cell in self.cells([(gold, given)] * number)
        )
        totals = Counter(row for row, _ in counts.elements())
        # A charge that was never given still has its column.
        marks: list[Mark] = [
            {"kind": "empty", "gold": self._key(place), "given": self._key(place)}
            for place in range(self._places[NO_CHARGE])
        ]
        for (row, column), number in sorted(counts.items()):
            marks.append(
                {
                    "kind": "cell",
                    "gold": self._key(row),
                    "given": self._key(column),
                    "number": number,
                    "is_hit": row == column != self._other,
                    "strength": round(0.12 + 0.88 * sqrt(number / totals[row]), 2),
                    "words": f"{self._labels[row]} → {self._labels[column]}: {number:,}",
                    "link": {"cell": cell_name((row, column))},
                }
            )
        return marks

    def _key(self, place: int) -> str:
        """The number orders the axis, and keeps apart two names that read alike."""
        return f"{place:02}{self._labels[place]}"


def cell_name(cell: Cell) -> str:
    return "-".join(map(str, cell))


@cache
def confusion_spec() -> Spec:
    axis = partial(
        alt.Axis,
        labelExpr="slice(datum.value || '', 2)",
        labelLimit=230,
        maxExtent=240,
        labelPadding=5,
        ticks=False,
        domain=False,
        grid=True,
        tickBand="extent",
    )
    slanted = axis(labelAngle=-60, labelAlign="right", labelBaseline="middle")
    x, y = alt.X("given:O", title="Given", axis=slanted), alt.Y("gold:O", title="Gold", axis=axis())
    cells = layer("cell").encode(x, y)
    return spec_of(
        layer("empty").mark_rect(opacity=0, aria=False).encode(x, y),
        cells.mark_rect(href=HREF).encode(
            color=alt.condition("datum.is_hit", alt.value(BLUE), alt.value(RED)),
            opacity=alt.Opacity("strength:Q", scale=None),
            description="words:N",
        ),
        cells.mark_text(fontSize=10, aria=False).encode(
            text="number:Q",
            color=alt.condition("datum.strength > 0.75", alt.value("white"), alt.value(INK)),
        ),
        width=alt.Step(CELL),
        height=alt.Step(CELL),
    )
