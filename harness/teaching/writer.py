"""Asking one LLM for the facts of each ordered case."""

from collections import Counter
from dataclasses import dataclass, replace

from harness.backends import make_backend
from harness.backends.asking import Asker, Exchange, Question
from harness.backends.loop import run_apart
from harness.backends.money import Spending
from harness.cases import Example
from harness.errors import HarnessError, InputError
from harness.prompting.prompter import Prompter, estimate_tokens
from harness.prompting.templates import Message, find_template
from harness.runs.plan import Plan
from harness.runs.pricing import open_accounts
from harness.strategies.driver.estimates import FREE_REPLY_TOKENS, Estimate
from harness.strategies.driver.pool import sessions, work_through
from harness.strategies.driver.tally import HOPELESS_AFTER
from harness.teaching.orders import Order, draw_orders
from harness.teaching.subject import load_subject, showable
from harness.teaching.vetting import copies_among, read_case

STEP = "write"
CASES_PER_CHARGE = 20


@dataclass(frozen=True)
class Dropped:
    id: str
    reason: str
    reply: str


@dataclass(frozen=True)
class Written:
    kept: list[Example]
    dropped: list[Dropped]


class Writer:
    def __init__(self, plan: Plan, count: int | None) -> None:
        settings, (entry, *others) = plan.settings, plan.models
        if others or not entry.is_llm or len(settings.template) > 1 or len(settings.seeds) > 1:
            raise InputError(
                "Writing takes one template, one seed and one LLM: openai/NAME, vllm/HUB_ID or "
                "hf/HUB_ID."
            )
        dataset = load_subject(settings.dataset, settings.language)
        if settings.multi_label is not None:
            dataset = replace(dataset, multi_label=settings.multi_label)
        self.dataset = dataset
        pool = showable(dataset)
        if not dataset.multi_label:
            pool = [e for e in pool if all(len(given) <= 1 for given in e.charges.values())]
        count = count or CASES_PER_CHARGE * len(dataset.charges)
        self.orders = draw_orders(dataset, pool, count, settings.seeds[0])
        template = find_template(next(iter(settings.template), STEP), dataset.language)
        self._prompter = Prompter(template, replace(dataset, splits={}), settings.fact_tokens)
        self._check_template()
        self._spending = Spending(settings.max_cost)
        account = open_accounts(plan, self._spending)[entry]
        backend = make_backend(entry.name, entry.settings, account)
        self._asker = Asker(entry.name, backend, settings.fresh)

    def prompt(self, order: Order) -> list[Message]:
        prompter = self._prompter
        charges = prompter.dataset.charges
        if prompter.template.shows_definitions:
            charges = prompter.defined_charges
        wanted = {charge for given in order.charges.values() for charge in given}
        return prompter.template.render(
            {
                "defendants": order.charges,
                "charges": [charge for charge in charges if charge.name in wanted],
                "charge_names": prompter.dataset.charge_names,
                "example": order.pattern and prompter.demonstration(order.pattern),
                "draw": order.draw,
            }
        )

    def estimate(self) -> Estimate:
        estimate = Estimate(self._asker.spec, STEP, self._prompter.template.name)
        for order, exchange in zip(self.orders, run_apart(self._ask(live=False)), strict=True):
            if exchange.source != "pretence":
                estimate.add_stored()
                continue
            shown = order.pattern and self._prompter.cut(order.pattern.case).facts
            length = max(FREE_REPLY_TOKENS, estimate_tokens(shown or ""))
            estimate.add(exchange.question, self._asker.backend, length)
            estimate.caveat(
                f"A case is taken to have {FREE_REPLY_TOKENS} tokens, or its example's."
            )
        return estimate

    def write(self) -> Written:
        try:
            replies = [exchange.reply for exchange in run_apart(self._ask(live=True))]
        finally:
            self._spending.report()
        self._asker.finish()
        pairs = list(zip(self.orders, replies, strict=True))
        read = {order.id: read_case(order, reply, self.dataset.language) for order, reply in pairs}
        sound = [one for one in read.values() if isinstance(one, Example)]
        reasons = {id: one for id, one in read.items() if isinstance(one, str)}
        reasons |= copies_among(sound, self.dataset)
        return Written(
            [example for example in sound if example.case.id not in reasons],
            [Dropped(o.id, reasons[o.id], reply.text) for o, reply in pairs if o.id in reasons],
        )

    async def _ask(self, live: bool) -> list[Exchange]:
        exchanges: dict[str, Exchange] = {}
        reasons: Counter[str] = Counter()

        async def ask(order: Order) -> None:
            question = Question(STEP, self.prompt(order), draw=(order.draw,), is_brief=False)
            exchanges[order.id] = exchange = await self._asker.ask(question)
            if live and isinstance(why := read_case(order, exchange.reply, language), str):
                reasons[why] += 1
            if reasons.total() == len(exchanges) == HOPELESS_AFTER and width < len(self.orders):
                raise HarnessError(
                    f"None of the first {HOPELESS_AFTER} cases is of use, so this stops. The "
                    f"commonest fault: {reasons.most_common(1)[0][0]}. The last reply: "
                    f"{exchange.reply.text[:300]!r}"
                )

        language = self.dataset.language
        async with sessions([self._asker], live) as width:
            await work_through(self.orders, ask, width, self._asker.spec)
            if reasons.total() < len(exchanges):  # others passed, so a rejection is its case's own
                self._asker.keep(exchange.key for exchange in exchanges.values())
        return [exchanges[order.id] for order in self.orders]

    def _check_template(self) -> None:
        """The labels are ours, so they are right only if the prompt gives them."""
        for order in self.orders:
            text = "".join(message["content"] for message in self.prompt(order))
            for name, given in order.charges.items():
                if any(word.casefold() not in text.casefold() for word in (name, *given)):
                    raise InputError(
                        f"{self._prompter.template.path}: the prompt leaves out a defendant or a "
                        "charge. Show both with {% for name, given in defendants.items() %}."
                    )
