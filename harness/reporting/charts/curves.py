"""Score against the number of demonstrations, after Figure 11 of Wei et al. (2024)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import mean

import altair as alt

from harness.reporting.charts.panel import (
    BLUE,
    GREEN,
    GREY,
    HREF,
    INK,
    ORANGE,
    Mark,
    Panel,
    Spec,
    layer,
    one_line,
    run_dot,
    score_axis,
    spec_of,
)
from harness.reporting.labels import SHOWN, describe, marked
from harness.reporting.leaderboard import Row, pooled

SELECTIONS = ("fixed", "similar")
COLOURS = {"zero-shot": GREY, "fixed": ORANGE, "similar": BLUE}
DOT_SPACING = 0.03  # of the axis
DOUBTED = "As printed:"  # opens a note on a published figure that cannot be right


def curve_panels(
    league: Sequence[Row], published: Sequence[Row], families: Sequence[Sequence[str]], metric: str
) -> list[Panel]:
    """A panel for each family of runs in the league that has several numbers of demonstrations."""
    members = ([row for row in league if row["run"] in family] for family in families)
    charted = [rows for rows in members if len(set(map(_count, rows))) > 1]
    yardsticks = list(_yardsticks([league, published], metric))
    drawn = [[*_dots(rows, metric), *_lines(rows, metric), *yardsticks] for rows in charted]
    # Unseen marks give every panel the same axis.
    scores = [
        m[key] for marks in drawn for m in marks for key in ("low", "score", "high") if key in m
    ]
    ends = [{"kind": "end", "score": end(scores)} for end in (min, max) if scores]
    return [
        Panel(*_titles(rows), _spec(metric), marks + ends)
        for rows, marks in zip(charted, drawn, strict=True)
    ]


def _count(row: Row) -> int:
    return 0 if row["method"] == "zero-shot" else int(row["method"].partition("-")[2])


def _selection(row: Row) -> str:
    return row["method"].rstrip("0123456789").removesuffix("-")


def _titles(rows: Sequence[Row]) -> tuple[str, str]:
    """Only similar-N has a retriever to name, and only few-shot runs have a training pool."""
    fullest = max(map(_selection, rows), key=list(COLOURS).index)
    own = [row for row in rows if _selection(row) == fullest]
    words = [row["differs"].split(", ") for row in own]
    common = [word for word in words[0] if all(word in others for others in words)]
    label = own[0] | {"differs": ", ".join(word for word in common if not word.startswith("run "))}
    keys = [key for key in SHOWN if key not in ("model", "method", "seed")]
    return marked(label["model"], label), describe(label, keys)


def _positions(rows: Sequence[Row]) -> dict[str, float]:
    """Runs with the same number of demonstrations stand side by side, so that none is hidden."""
    spacing, positions = DOT_SPACING * max(map(_count, rows)), {}
    for count in set(map(_count, rows)):
        here = [row for row in rows if _count(row) == count]
        here.sort(key=lambda row: (row["method"], row["seed"] or 0, row["run"]))
        for place, row in enumerate(here):
            positions[row["run"]] = count + spacing * (place - (len(here) - 1) / 2)
    return positions


def _dots(rows: Sequence[Row], metric: str) -> Iterator[Mark]:
    positions = _positions(rows)
    for row in sorted(rows, key=lambda row: positions[row["run"]]):
        words = f"{describe(row, ['method', 'seed'])}: {row[metric]:.1f}"
        yield run_dot(row, metric, words) | {"series": _selection(row), "x": positions[row["run"]]}


def _lines(rows: Sequence[Row], metric: str) -> Iterator[Mark]:
    """The mean of the seeds. Zero-shot starts both lines."""
    columns = {"score": metric, "ceiling": "ceiling"} if metric == "case_acc" else {"score": metric}
    positions = _positions(rows)
    for series in (name for name in SELECTIONS if name in map(_selection, rows)):
        by_count = defaultdict(list)
        for row in rows:
            if _selection(row) in (series, "zero-shot"):
                by_count[_count(row)].append(row)
        for seeds in by_count.values():
            x = mean(positions[row["run"]] for row in seeds)
            for line, column in columns.items():
                score = mean(row[column] for row in seeds)
                yield {"kind": "line", "series": series, "line": line, "x": x, "score": score}


def _yardsticks(leagues: Sequence[Sequence[Row]], metric: str) -> Iterator[Mark]:
    """Each league's best standard trained model, by the mean of its seeds.

    The higher is named above its rule.
    """
    best = []
    for league in leagues:
        fair = [
            row
            for row in pooled(league)
            if row["method"] == "trained" and row[metric] is not None
            if not row["standing"] and DOUBTED not in row["note"]
            if "shuffle" not in row["variant"].split("+")
        ]
        if fair:
            best.append(max(fair, key=lambda row: row[metric]))
    best.sort(key=lambda row: -row[metric])
    for row, nudge in zip(best, (-8, 9), strict=False):
        name = describe(row, ["model", "variant", "seed", "differs"])
        words = one_line(f"best {row['source']}: {row[metric]:.1f}, {name}")
        yield {"kind": row["source"], "score": row[metric], "words": words, "nudge": nudge}


@cache
def _spec(metric: str) -> Spec:
    x = alt.X(
        "x:Q",
        title="Demonstrations",
        axis=alt.Axis(tickMinStep=1, format="d", grid=False),
        scale=alt.Scale(padding=16, nice=False, zero=False),
    )
    y = score_axis(metric).scale(zero=False, padding=18, nice=False)
    colour = alt.Color(
        "series:N",
        title=None,
        scale=alt.Scale(domain=list(COLOURS), range=list(COLOURS.values())),
        legend=alt.Legend(symbolType="circle", symbolOpacity=1),
    )
    dashes = alt.StrokeDash(
        "line:N",
        scale=alt.Scale(domain=["score", "ceiling"], range=[[1, 0], [4, 3]]),
        legend=alt.Legend(title=None, values=["ceiling"]) if metric == "case_acc" else None,
    )
    nudge, width = alt.ExprRef("datum.nudge"), alt.ExprRef("width")
    layers = [layer("end").mark_point(opacity=0, aria=False).encode(y)]
    for source, ink, dash in (("measured", GREEN, [1, 0]), ("published", INK, [1, 3])):
        yardstick = layer(source).encode(y)
        layers += [
            yardstick.mark_rule(color=ink, strokeDash=dash, aria=False),
            yardstick.mark_text(
                color=ink, align="left", x=4, dy=nudge, limit=width, aria=False
            ).encode(text="words:N"),
        ]
    dots = layer("dot").encode(x, colour)
    return spec_of(
        *layers,
        layer("line").mark_line(strokeWidth=1.6, aria=False).encode(x, y, colour, dashes),
        dots.mark_rule(opacity=0.5, aria=False).encode(score_axis(metric, "low"), y2="high:Q"),
        dots.mark_circle(size=50, opacity=1, href=HREF).encode(y, description="words:N"),
    )
