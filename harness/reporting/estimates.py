"""What `--dry-run` prints."""

from collections.abc import Sequence
from itertools import groupby

from harness.reporting.terminal import new_table, plain, show
from harness.strategies.driver.estimates import Estimate

LABELS = ("strategy", "template", "method", "decode")
ALWAYS = ("template", "method")
COUNTS = ("requests", "stored", "prompt_tokens", "completion_tokens")
CAVEAT = (
    "Nothing was sent. Tokens are estimates for the requests not yet stored, and leave out any "
    "hidden reasoning."
)


def print_estimates(estimates: Sequence[Estimate]) -> None:
    for model, group in groupby(estimates, lambda estimate: estimate.model):
        rows = list(group)
        priced = rows[0].cost is not None
        labels = [n for n in LABELS if n in ALWAYS or len({getattr(row, n) for row in rows}) > 1]
        headings = ["Requests", "Stored", "Prompt tokens", "Reply tokens"]
        table = new_table(
            list(map(str.capitalize, labels)), [*headings, "Cost"] if priced else headings
        )
        for row in rows:
            table.add_row(*(plain(getattr(row, name)) for name in labels), *_cells([row]))
        table.add_row("total", *[""] * (len(labels) - 1), *_cells(rows), style="bold")
        show(plain(model, "bold"), table)
        if caveats := dict.fromkeys(caveat for row in rows for caveat in row.estimated):
            show(plain("Only estimated:"), *(plain(f"  {caveat}") for caveat in caveats))
        if not priced:
            show(plain("For the cost, add --input-price and --output-price per million tokens."))
    show(plain(CAVEAT))


def _cells(rows: Sequence[Estimate]) -> list[str]:
    counts = [f"{sum(getattr(row, name) for row in rows):,}" for name in COUNTS]
    costs = [row.cost for row in rows if row.cost is not None]
    return [*counts, f"{sum(costs):,.4f}"] if costs else counts
