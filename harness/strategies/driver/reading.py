"""Reading a reply: exactly where it has a form, and by a model's restatement where it is prose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from harness.alignment import Aligner, Alignment
from harness.backends.asking import Ask, Asker, Question
from harness.backends.protocol import Reply
from harness.cases import Case, Dataset, Prediction
from harness.datasets.limits import REPLY_CHARACTERS
from harness.files import digest
from harness.prompting.templates import Message, Template, find_template
from harness.strategies.driver.answer import Answer

STEP = "restate"
ALIGNER_VERSION = 2
"""Goes up when the same reply may be read another way."""


class Reader:
    def __init__(self, dataset: Dataset, asker: Asker | None = None) -> None:
        self.aligner = Aligner(dataset.charges)
        self.asker = asker
        self._dataset = dataset

    @property
    def identity(self) -> dict[str, object]:
        aliases = [(charge.name, charge.aliases) for charge in self._dataset.charges]
        reader = self.asker and [self.asker.backend.identity, digest(self._template.text)]
        return {
            "aligner": ALIGNER_VERSION,
            "aliases_hash": digest(aliases),
            "reader": self.asker.spec if self.asker else "none",
            "reader_hash": reader and digest(reader),
        }

    async def read(self, case: Case, text: str, marker: str = "", ask: Ask | None = None) -> Answer:
        """`ask` takes the asker's place, as where only recorded restatements may serve."""
        if len(text) > REPLY_CHARACTERS:
            return Answer(Prediction.empty(case, "unreadable"), text)
        found = self.aligner.read(case, text, marker)
        answer = Answer(found.prediction, text)
        if found.copied_placeholder:
            answer = replace(answer, events=frozenset({"placeholder"}))
        if found.way == "form" or not (found.named or any(found.prediction.charges.values())):
            return answer
        ask = ask or (self.asker.ask if self.asker else None)
        if ask and found.named:
            prompt = self._prompt(text, case.defendants, found.named)
            exchange = await ask(Question(STEP, prompt))
            answer = replace(answer, exchanges=(exchange,))
            restated = self._accepted(case, found, exchange.reply)
            if restated:
                return replace(answer, prediction=replace(restated, read="restated"))
        return replace(answer, prediction=replace(found.prediction, read="guessed"))

    def longest_prompt(self, defendants: Sequence[str]) -> list[Message]:
        """What surrounds a reply that names every charge."""
        return self._prompt("", defendants, self._dataset.charge_names)

    def _prompt(self, reply: str, defendants: Sequence[str], named: Sequence[str]) -> list[Message]:
        names = tuple(filter(None, defendants))
        return self._template.render({"reply": reply, "defendants": names, "charge_names": named})

    def _accepted(self, case: Case, found: Alignment, reply: Reply) -> Prediction | None:
        if reply.outcome != "answered":
            return None
        restated = self.aligner.read_restatement(case, found, reply.text)
        # A weak reader hands back the form with every list empty, whatever the reply said.
        is_blank = restated and restated.outcome != "answered"
        return None if is_blank and any(found.prediction.charges.values()) else restated

    @cached_property
    def _template(self) -> Template:
        return find_template(STEP, self._dataset.language)
