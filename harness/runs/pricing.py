"""Which price each model of a plan has. No price is part of a run's name or a reply's key."""

from harness.backends.money import Account, Price, Spending
from harness.errors import InputError
from harness.progress import note
from harness.runs.plan import Entry, Plan
from harness.runs.settings import RunSettings


def open_accounts(plan: Plan, spending: Spending) -> dict[Entry, Account]:
    """An account for each LLM."""
    llms = [entry for entry in (*plan.models, *plan.helpers) if entry.is_llm]
    servers = [entry for entry in llms if entry.kind == "openai"]
    common = _plain_price(plan.settings)
    accounts, sharing = {}, set()
    for entry in llms:
        own = entry.settings.price.get(entry.name)
        price = Price(*own) if own else _plain_price(entry.settings)
        if common and price == common and not own:
            if servers and entry not in servers:
                price = None  # beside a server, a model in process is not what the price is for
            else:
                sharing.add(entry.name)
        if not price and entry in servers:
            _do_without_price(entry.name, plan.settings)
        if entry in servers and entry.settings.batch and spending.cap is not None:
            _require_budget(entry)
        accounts[entry] = Account(price, spending, is_billed=entry in servers)
    if len(sharing) > 1:
        note(
            f"One price is taken for {', '.join(sorted(sharing))}. If theirs differ, give each "
            "--price SPEC=INPUT,OUTPUT."
        )
    return accounts


def _plain_price(settings: RunSettings) -> Price | None:
    if settings.input_price is not None and settings.output_price is not None:
        return Price(settings.input_price, settings.output_price, settings.cached_price)
    if (settings.input_price, settings.output_price, settings.cached_price) != (None, None, None):
        raise InputError("A price needs both --input-price and --output-price. Either may be 0.")
    return None


def _require_budget(entry: Entry) -> None:
    if not entry.settings.reply_budget:
        raise InputError(
            "A batch cannot be stopped halfway, so --max-cost needs a limit on the replies of "
            f"{entry.name}. Add --max-tokens, or for a reader max_tokens in its table of a suite."
        )


def _do_without_price(name: str, settings: RunSettings) -> None:
    if settings.max_cost is not None:
        raise InputError(
            f"--max-cost needs the price of {name}. Add --price {name}=INPUT,OUTPUT with the "
            "prices of a million tokens, or with 0,0 if it is free."
        )
    if settings.price:
        note(f"{name} gets no cost, as there are prices only for {', '.join(settings.price)}.")
