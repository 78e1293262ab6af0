"""Score against the share of cases escalated. The page works out the marks for the pair chosen."""

from functools import cache

import altair as alt

from harness.reporting.charts.panel import BLUE, GREY, Spec, layer, score_axis, spec_of


@cache
def escalation_spec(metric: str) -> Spec:
    x = alt.X("share:Q", title="Cases escalated (%)", scale=alt.Scale(domain=[0, 100]))
    y = score_axis(metric).scale(zero=False, padding=18, nice=False)
    dots, alone = layer("dot").encode(x, y), layer("alone").encode(y)
    return spec_of(
        alone.mark_rule(color=GREY, strokeDash=[4, 3], aria=False),
        # On the left, as the curve always meets this line on the right.
        alone.mark_text(align="left", x=4, dy=-8, aria=False).encode(text="words:N"),
        dots.mark_line(color=BLUE, strokeWidth=1.6, aria=False),
        dots.mark_circle(color=BLUE, size=40, opacity=1).encode(description="words:N"),
    )
