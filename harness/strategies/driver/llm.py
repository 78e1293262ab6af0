"""What a strategy gets beside its case."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from harness.alignment import without_thinking
from harness.backends.asking import Ask, Exchange, Question
from harness.backends.protocol import Reply
from harness.cases import Case, Charge, Example
from harness.errors import InputError
from harness.prompting.answers import AnswerForm, format_answer
from harness.prompting.prompter import ShownDemonstration
from harness.prompting.templates import Message
from harness.strategies.driver.answer import Answer
from harness.strategies.driver.condition import Condition
from harness.strategies.driver.ranking import Calibration, Ranked
from harness.strategies.driver.reading import Reader

Prompt = str | Sequence[Message]

MOST_REPEATS = 100
"""A strategy that sends one prompt more often for one case is taken to be stuck."""
MOST_REQUESTS = 10_000


@dataclass(frozen=True)
class Brief:
    """All that one pass of a strategy over one case works with."""

    condition: Condition
    case: Case
    ask: Ask
    reader: Reader
    demonstrations: Sequence[Example] = ()
    shortlist: tuple[str, ...] = ()
    draw: tuple[int, int] = (0, 0)
    calibration: Calibration | None = None


class Halted(BaseException):
    """Ends a strategy that cannot go on. As a cancellation does, it passes `except Exception`."""


class StrategyError(InputError):
    """A fault of one strategy or its template, which leaves the others free to go on."""


class Notes:
    """What a pass leaves behind for the driver."""

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.readings: list[Answer] = []
        self.ranked: dict[str, Ranked] = {}
        self.used: set[str] = set()
        """Which of its settings the strategy has made use of."""
        self.unanswered: Reply | None = None
        self.failure: Exception | None = None
        self.is_over = False
        """Set once the strategy has ended, for any task that it left running."""


class Llm:
    def __init__(self, brief: Brief, notes: Notes) -> None:
        self._brief = brief
        self._notes = notes
        self._prompter = brief.condition.prompter
        self._steps = 0
        self._sent: Counter[object] = Counter()
        self._pretended: set[object] = set()
        self.decode = brief.condition.decode
        self.language = self._prompter.dataset.language
        self.multi_label = self._prompter.dataset.multi_label

    @property
    def charges(self) -> tuple[str, ...]:
        """The names of this case's candidate charges."""
        self._notes.used.add("candidates")
        return self._brief.shortlist or self._prompter.dataset.charge_names

    @property
    def candidates(self) -> list[Charge]:
        """The same charges, with their definitions."""
        return [c for c in self._prompter.defined_charges if c.name in self.charges]

    @property
    def demonstrations(self) -> list[ShownDemonstration]:
        self._notes.used.add("method")
        return list(map(self._prompter.demonstration, self._brief.demonstrations))

    def render(self, template: str | None = None, /, **variables: Any) -> list[Message]:
        """The messages of the run's template, or of the one named."""
        brief = self._brief
        self._notes.used |= {"method", "candidates", template or "template"}
        return self._prompter.messages(
            brief.case, brief.demonstrations, brief.shortlist, template, variables
        )

    async def ask(self, prompt: Prompt, step: str = "") -> str:
        """The model's free reply, without its thinking."""
        reply = await self._send(Question(self._name(step), _messages(prompt), is_brief=False))
        return without_thinking(reply.text).strip()

    async def answer(
        self, prompt: Prompt, step: str = "answer", defendant: str | None = None
    ) -> str:
        """The reply that gives the charges, of all or of one defendant, under `--decode`."""
        self._notes.used.add("decode")
        question = Question(step, _messages(prompt), defendant=defendant)
        if self.decode == "free":
            return (await self._send(question)).text
        form = AnswerForm(self._about(defendant).defendants, self.charges, self.multi_label)
        if self.decode == "constrained":
            return (await self._send(replace(question, form=form))).text
        found = await asyncio.gather(*(self._rank(question, form, n) for n in form.defendants))
        return format_answer(dict(zip(form.defendants, found, strict=True)), self.multi_label)

    async def read(self, reply: str, defendant: str) -> tuple[str, ...]:
        """The charges, listed or not, that a reply gives one defendant."""
        case, marker = self._brief.case, self._prompter.template.answer_marker
        self._about(defendant)
        try:
            answer = await self._brief.reader.read(case, reply, marker)
        except Exception as error:
            self._notes.failure = error
            raise Halted from None
        self._notes.readings.append(answer)
        self._notes.exchanges += answer.exchanges
        found = answer.prediction
        # A reply to a question about one defendant need not name them.
        return found.charges[defendant] + found.off_list.get(defendant, ()) or found.unassigned

    def _about(self, defendant: str | None) -> Case:
        case = self._brief.case
        if defendant is None:
            return case
        if defendant not in case.defendants:
            raise InputError(f'there is no defendant "{defendant}".')
        return replace(case, defendants=(defendant,))

    def _name(self, step: str) -> str:
        self._steps += 1
        return step or str(self._steps)

    async def _rank(self, question: Question, form: AnswerForm, name: str) -> tuple[str, ...]:
        """Each defendant is scored as the first in the answer, so their order does not matter."""
        form = form.opening_with(name)
        reply = await self._send(replace(question, form=form, ranks=True, defendant=name))
        likelihoods = dict(zip(form.charges, reply.likelihoods or (), strict=True))
        calibration = self._brief.calibration or Calibration()
        self._notes.ranked[name] = calibration.decide(likelihoods, self.multi_label)
        return self._notes.ranked[name].charges

    async def _send(self, question: Question) -> Reply:
        notes = self._notes
        prompt = (question.form, *(message["content"] for message in question.messages))
        # To ask again after a pretended reply is to wait for a real one, which never comes.
        if notes.failure or notes.unanswered or notes.is_over or prompt in self._pretended:
            raise Halted
        repeat = self._sent[prompt]
        self._sent[prompt] += 1
        if repeat >= MOST_REPEATS or len(notes.exchanges) >= MOST_REQUESTS:
            notes.failure = StrategyError(
                f"{self._brief.condition.strategy.name} keeps asking about case "
                f"{self._brief.case.id}. The limits are {MOST_REPEATS} times one prompt, and "
                f"{MOST_REQUESTS:,} requests."
            )
            raise Halted
        draw = (*self._brief.draw, repeat) if repeat else self._brief.draw
        try:
            exchange = await self._brief.ask(replace(question, draw=draw))
        except Exception as error:
            notes.failure = error
            raise Halted from None
        notes.exchanges.append(exchange)
        if exchange.source == "pretence":
            self._pretended.add(prompt)
        if exchange.reply.outcome != "answered":
            notes.unanswered = notes.unanswered or exchange.reply
            raise Halted
        return exchange.reply


def _messages(prompt: Prompt) -> list[Message]:
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    if not (isinstance(messages, list | tuple) and messages and all(map(_is_message, messages))):
        raise InputError('a prompt is a text, or a list of {"role": ..., "content": ...} messages.')
    return [dict(message) for message in messages]  # the strategy may go on to change its own


def _is_message(message: object) -> bool:
    return isinstance(message, dict) and all(
        isinstance(message.get(key), str) for key in ("role", "content")
    )
