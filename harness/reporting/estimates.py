"""What `--dry-run` prints."""

from collections.abc import Sequence
from itertools import groupby

from harness.backends.money import amount
from harness.reporting.terminal import new_table, plain, show
from harness.strategies.driver.estimates import Estimate, total_of

LABELS = ("strategy", "template", "method", "decode")
ALWAYS = ("template", "method")
COUNTS = {
    "requests": "Requests",
    "stored": "Stored",
    "prompt_tokens": "Prompt tokens",
    "completion_tokens": "Reply tokens",
}
CAVEAT = (
    "Nothing was sent. Tokens are estimates for the requests not yet stored, and leave out any "
    "hidden reasoning."
)


def print_estimates(estimates: Sequence[Estimate]) -> None:
    for model, group in groupby(estimates, lambda estimate: estimate.model):
        _print_model(model, list(group))
    if any(estimate.cost for estimate in estimates):
        show(plain(_grand_total(estimates), "bold"))
    show(plain(CAVEAT))


def _print_model(model: str, rows: Sequence[Estimate]) -> None:
    cost = total_of([row.cost for row in rows])
    labels = [n for n in LABELS if n in ALWAYS or len({getattr(row, n) for row in rows}) > 1]
    labels = [name for name in labels if any(getattr(row, name) for row in rows)] or ["strategy"]
    headings = [*COUNTS.values(), "Cost"] if cost else list(COUNTS.values())

    def cells(rows: Sequence[Estimate]) -> list[str]:
        counts = [f"{sum(getattr(row, name) for row in rows):,}" for name in COUNTS]
        return [*counts, amount(sum(row.cost or 0 for row in rows))] if cost else counts

    table = new_table(list(map(str.capitalize, labels)), headings)
    for row in rows:
        table.add_row(*(plain(getattr(row, name)) for name in labels), *cells([row]))
    table.add_row("total", *[""] * (len(labels) - 1), *cells(rows), style="bold")
    show(plain(model, "bold"), table)
    if caveats := dict.fromkeys(caveat for row in rows for caveat in row.estimated):
        show(plain("Only estimated:"), *(plain(f"  {caveat}") for caveat in caveats))
    if cost is None:
        show(plain(f"For the cost, add --price {model}=INPUT,OUTPUT, per million tokens."))


def _grand_total(estimates: Sequence[Estimate]) -> str:
    cost = total_of([estimate.cost for estimate in estimates])
    worst = total_of([estimate.worst_cost for estimate in estimates])
    if cost is None:
        return "There is no total until every server's model has a price."
    if worst is None:
        return f"Total: about {amount(cost)}. For a worst case, give each model --max-tokens."
    return f"Total: about {amount(cost)}. Worst case: {amount(worst)}."
