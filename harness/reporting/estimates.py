"""What `--dry-run` prints."""

from collections.abc import Sequence
from itertools import groupby

from harness.reporting.terminal import new_table, plain, show
from harness.runs.questioning import Estimate

COUNTS = ("requests", "stored", "prompt_tokens", "completion_tokens")
CAVEAT = (
    "Nothing was sent. Tokens are estimates for the requests not yet stored, and leave out any "
    "reasoning."
)


def print_estimates(estimates: Sequence[Estimate]) -> None:
    for model, group in groupby(estimates, lambda estimate: estimate.model):
        rows = list(group)
        priced = rows[0].cost is not None
        headings = ["Requests", "Stored", "Prompt tokens", "Reply tokens", *["Cost"] * priced]
        table = new_table(["Template", "Method"], headings)
        for row in rows:
            table.add_row(plain(row.template), row.method, *_cells([row], priced))
        table.add_row("total", "", *_cells(rows, priced), style="bold")
        show(plain(model, "bold"), table)
        if not priced:
            show(plain("For the cost, add --input-price and --output-price per million tokens."))
    show(plain(CAVEAT))


def _cells(rows: Sequence[Estimate], priced: bool) -> list[str]:
    counts = [f"{sum(getattr(row, name) for row in rows):,}" for name in COUNTS]
    return [*counts, *[f"{sum(row.cost or 0 for row in rows):,.4f}"] * priced]
