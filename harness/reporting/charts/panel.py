"""What all charts share.

Names reach a chart only as values in its data. In a field name or an expression they would be code.
"""

from dataclasses import dataclass
from typing import Any

import altair as alt

from harness.progress import printable
from harness.reporting.leaderboard import Row

Spec = dict[str, Any]
Mark = dict[str, Any]
"""One record of a chart's data. The page turns its `link` into an `href`."""

TITLES = {
    "acc": "Accuracy",
    "macro_p": "Macro-P",
    "macro_r": "Macro-R",
    "macro_f1": "Macro-F1",
    "case_acc": "Case accuracy",
}
INK = "currentColor"  # black in a file, and the theme's own in the page
BLUE, ORANGE, GREEN, RED, GREY = "#2f76dd", "#dd6b12", "#24985a", "#d6453a", "#808a98"
PALETTE = (BLUE, ORANGE, GREEN, "#9b5fd6", RED, "#1598aa", "#b8900c", "#d659a4", GREY)
HREF = alt.ExprRef("datum.href")  # as an encoding, a missing one would link to "undefined"
WIDTH, HEIGHT = 340, 220
# Chinese fonts come first, as a fallback may pick the Japanese forms of characters.
FONTS = (
    "'Noto Sans CJK SC', 'Source Han Sans SC', 'PingFang SC', 'Microsoft YaHei', "
    "Helvetica, Arial, 'Liberation Sans', sans-serif"
)
THEME = {
    "font": FONTS,
    "view": {"stroke": None},
    "axis": {
        **dict.fromkeys(("labelColor", "titleColor", "gridColor"), INK),
        **dict.fromkeys(("domainColor", "tickColor"), GREY),
        "gridOpacity": 0.1,
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
    "legend": {"labelColor": INK, "labelFontSize": 11, "orient": "bottom"},
    "text": {"color": INK, "fontSize": 11},
    "title": {"anchor": "start", "fontSize": 12, "subtitleFontSize": 11, "offset": 8},
}


@dataclass(frozen=True)
class Panel:
    title: str
    subtitle: str
    spec: Spec
    """A chart that lacks only its data."""
    marks: list[Mark]


def spec_of(*layers: alt.Chart, **properties: Any) -> Spec:
    sized = {"width": WIDTH, "height": HEIGHT} | properties
    chart = alt.layer(*layers, data=alt.NamedData("marks")).properties(**sized)
    return {key: value for key, value in chart.to_dict(validate=False).items() if key != "config"}


def layer(kind: str) -> alt.Chart:
    """A layer that draws the marks of one `kind`."""
    return alt.Chart().transform_filter(alt.datum.kind == kind)


def run_dot(row: Row, metric: str, words: str) -> Mark:
    """A run's score with its interval, as a link to the run."""
    scores = {"score": row[metric], "low": row[f"{metric}_low"], "high": row[f"{metric}_high"]}
    return {"kind": "dot", **scores, "words": words, "link": {"run": row["run"]}}


def score_axis(metric: str, field: str = "score") -> alt.Y:
    return alt.Y(f"{field}:Q", title=f"{TITLES[metric]} (%)", scale=alt.Scale(zero=False))


def one_line(text: str) -> str:
    """SVG can hold neither control codes nor half a surrogate pair."""
    return printable(" ".join(text.split()))
