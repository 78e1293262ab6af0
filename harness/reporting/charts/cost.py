"""Score against the cost of 1,000 cases."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from math import ceil, floor, log10

import altair as alt

from harness.reporting.charts.panel import (
    GREY,
    HREF,
    PALETTE,
    Panel,
    Spec,
    layer,
    one_line,
    run_dot,
    score_axis,
    spec_of,
)
from harness.reporting.labels import describe, shared, varying
from harness.reporting.leaderboard import Row

COST = "cost_per_1000"
WIDTH, HEIGHT = 460, 280
WIDE_RANGE = 20  # from this ratio of the dearest to the cheapest, the axis is logarithmic


def cost_panels(league: Sequence[Row], free: Collection[str], metric: str) -> list[Panel]:
    """One panel if a standard row has a cost. The runs named as `free` join it at no cost."""
    standard = [row for row in league if not row["standing"]]
    rows = [row for row in standard if row[COST] is not None]
    if not rows:
        return []
    rows += [row | {COST: 0} for row in standard if row[COST] is None and row["run"] in free]
    # Beside a cost, the default way of decoding would read as "free of charge".
    rows = [row | {"decode": ""} if row["decode"] == "free" else row for row in rows]
    rows.sort(key=lambda row: (row[COST], -row[metric]))
    keys = varying(rows) or ["model"]
    models = list(dict.fromkeys(row["model"] for row in rows))
    short = {model: re.sub(r"[^(, ]*/(?=.)", "", model) for model in models}
    names = short if len(set(short.values())) == len(models) else {name: name for name in models}
    marks = []
    for number, row in enumerate(rows, 1):
        name = one_line(describe(row | {"model": names[row["model"]]}, keys) or "standard")
        words = f"{name}: {row[metric]:.1f} at a cost of {row[COST]:,.4g}"
        colour = PALETTE[models.index(row["model"]) % len(PALETTE)]
        own = {"number": number, "name": f"{number}. {name}", "colour": colour, "cost": row[COST]}
        marks.append(run_dot(row, metric, words) | own)
    spec = _spec(metric, _powers_of_ten([row[COST] for row in rows]))
    return [Panel("Score against cost", shared(rows), spec, marks)]


def _powers_of_ten(costs: Sequence[float]) -> tuple[float, ...]:
    """The ticks of a logarithmic axis, or none if the costs are close enough for a linear one."""
    paid = [cost for cost in costs if cost > 0]
    if not paid or max(paid) < WIDE_RANGE * min(paid):
        return ()
    return tuple(
        10.0**power for power in range(floor(log10(min(paid))), ceil(log10(max(paid))) + 1)
    )


@cache
def _spec(metric: str, ticks: tuple[float, ...]) -> Spec:
    x = alt.X("cost:Q", title="Cost of 1,000 cases")
    if ticks:  # unlike log, symlog has a place for a model that is free
        least, most = ticks[0], ticks[-1]
        x = x.scale(
            type="symlog", constant=least, domainMax=most, padding=16, nice=False, zero=False
        )
        x = x.axis(values=[0, *ticks], format=",~r").title("Cost of 1,000 cases, logarithmic")
    else:
        x = x.scale(padding=16, nice=False).axis(tickCount=5, format=",~r")
    colour = alt.Color("colour:N", scale=None)
    dots, y = layer("dot").encode(x), score_axis(metric)
    best_for_the_money = (
        dots.transform_window(best="max(score)", sort=[alt.SortField("number")])
        .mark_line(interpolate="step-after", color=GREY, strokeWidth=1, aria=False)
        .encode(score_axis(metric, "best"), order="number:Q")
    )
    # The key is drawn from the data too, as its entries share colours.
    key = dots.transform_window(line="row_number()").encode(x=alt.value(0))
    below = alt.ExprRef(f"{HEIGHT} + 40 + 15 * datum.line")
    by_turns = alt.ExprRef("datum.number % 2 ? -7 : 9")  # or neighbours' numbers would overlap
    return spec_of(
        key.mark_circle(y=below, size=70, opacity=1, aria=False).encode(colour),
        key.mark_text(
            y=below, dx=10, align="left", limit=alt.ExprRef("width - 10"), aria=False
        ).encode(text="name:N"),
        best_for_the_money,
        dots.mark_rule(opacity=0.5, aria=False).encode(
            score_axis(metric, "low"), colour, y2="high:Q"
        ),
        dots.mark_circle(size=70, opacity=1, href=HREF).encode(y, colour, description="words:N"),
        dots.mark_text(align="left", dx=6, dy=by_turns, aria=False).encode(y, text="number:Q"),
        width=WIDTH,
        height=HEIGHT,
    )
