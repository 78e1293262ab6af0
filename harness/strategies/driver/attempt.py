"""One answer to one case: the strategy, run again while its demonstrations are what fails."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from harness.backends.asking import Ask, Exchange, Question
from harness.cases import Example, Prediction
from harness.errors import InputError
from harness.plugins import blaming
from harness.strategies.driver.answer import (
    Answer,
    Event,
    least_exact,
    resolve_charges,
    typed_prediction,
)
from harness.strategies.driver.llm import Brief, Halted, Llm, Notes, StrategyError

PROBE_STEP = "probe"
PROBE = "Reply with only the word OK.\n\nFacts: {}"


async def run_strategy(brief: Brief) -> tuple[object, Notes]:
    """What the strategy returned, which means nothing if a request went unanswered."""
    strategy, notes, returned = brief.condition.strategy, Notes(), None
    is_ours = strategy.source is None
    try:
        with nullcontext() if is_ours else blaming(strategy.path, f"case {brief.case.id}"):
            try:
                case = brief.condition.prompter.cut(brief.case)
                returned = await strategy.function(case, Llm(brief, notes))
            except* Halted:  # a task group wraps it
                pass
    except InputError as error:
        # A user's strategy may well stumble over a pretended reply, or over a missing one.
        is_excused = not is_ours and is_pretended(notes.exchanges)
        if not (is_excused or notes.failure or notes.unanswered):
            raise StrategyError(error) from error
    finally:
        notes.is_over = True
    if notes.failure:
        raise notes.failure
    return returned, notes


def is_pretended(exchanges: Sequence[Exchange]) -> bool:
    return any(exchange.source == "pretence" for exchange in exchanges)


async def attempt(brief: Brief, recall: Ask, used: set[str]) -> Answer:
    """`brief.demonstrations` ends in the spares. `used` gains the settings that were heeded."""
    ranked, count = list(brief.demonstrations), brief.condition.method.count
    abandoned: list[Exchange] = []
    events: set[Event] = set()
    while True:
        shown = ranked[:count]
        returned, notes = await run_strategy(replace(brief, demonstrations=shown))
        used |= notes.used
        if not (reply := notes.unanswered):
            answer = await _read(brief, returned, notes)
            break
        barred: list[Example] | None = []
        if reply.is_rejection and shown:
            # A rejection is stored only after it has been looked into.
            is_stored = any(e.reply is reply and e.source == "store" for e in notes.exchanges)
            barred = await _barred(brief, shown, recall if is_stored else brief.ask, abandoned)
        if barred and len(ranked) - len(barred) >= count:
            ranked = [example for example in ranked if example not in barred]
            events.add("replaced")
        elif (
            barred is not None and count and (reply.outcome == "too_long" or reply.may_be_too_long)
        ):
            count -= 1
            events.add("shortened")
        else:
            failed = Prediction.empty(brief.case, reply.outcome)
            answer = Answer(failed, reply.text, tuple(notes.exchanges))
            if reply.is_rejection:
                events = {"rejected"}
            break
        abandoned += notes.exchanges
    return replace(
        answer,
        abandoned=tuple(abandoned),
        demonstrations=tuple(example.case.id for example in shown),
        candidates=brief.shortlist,
        events=answer.events | events,
    )


async def _barred(
    brief: Brief, shown: list[Example], ask: Ask, log: list[Exchange]
) -> list[Example] | None:
    """The demonstrations that the service rejects on their own, or None if it rejects the case."""

    async def is_rejected(text: str) -> bool:
        messages = [{"role": "user", "content": PROBE.format(text)}]
        exchange = await ask(Question(PROBE_STEP, messages))
        if exchange.source != "pretence":
            log.append(exchange)
        return exchange.reply.is_rejection

    prompter = brief.condition.prompter
    if await is_rejected(prompter.cut(brief.case).facts):
        return None
    texts = (f"{d.facts}\nAnswer: {d.answer}" for d in map(prompter.demonstration, shown))
    return [example for example, text in zip(shown, texts, strict=True) if await is_rejected(text)]


async def _read(brief: Brief, returned: object, notes: Notes) -> Answer:
    case, condition = brief.case, brief.condition
    if is_pretended(notes.exchanges):
        return Answer(Prediction.empty(case, "unreadable"), None, tuple(notes.exchanges))
    if isinstance(returned, str):
        answer = await brief.reader.read(case, returned, condition.prompter.template.answer_marker)
    else:
        try:
            typed = typed_prediction(case, returned, condition.strategy.name)
        except InputError as error:
            raise StrategyError(error) from None
        answer = _with_readings(resolve_charges(brief.reader.aligner.resolve, typed), notes)
    prediction = answer.prediction
    if ranked := {n: r for n, r in notes.ranked.items() if r.charges == prediction.charges[n]}:
        prediction = replace(
            prediction,
            scores={name: one.scores for name, one in ranked.items()},
            confidence={name: one.confidence for name, one in ranked.items()},
        )
    return replace(answer, prediction=prediction, exchanges=(*notes.exchanges, *answer.exchanges))


def _with_readings(prediction: Prediction, notes: Notes) -> Answer:
    """Charges that the strategy gathered from replies, with how those were read."""
    read = [answer.prediction for answer in notes.readings]
    if (
        read
        and all(one.outcome != "answered" for one in read)
        and not any(prediction.charges.values())
    ):
        prediction = replace(prediction, outcome=read[0].outcome)
    events = frozenset().union(*(answer.events for answer in notes.readings))
    return Answer(replace(prediction, read=least_exact(read)), events=events)
