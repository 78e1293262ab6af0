"""Turning a case and its demonstrations into chat messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

from harness.cases import Case, ChargesByDefendant, Dataset, Example
from harness.errors import InputError
from harness.prompting.answers import format_answer
from harness.prompting.templates import Message, Shown, Template

# The same cut for every model: a Chinese character, a word, a number or a mark is one token.
TOKEN = re.compile(r"[^\W\u4e00-\u9fff]+|\S")


@dataclass(frozen=True, slots=True)
class ShownCase(Shown):
    """What a template sees of the scored case."""

    facts: str
    defendants: tuple[str, ...]
    """Empty where the case names none."""


@dataclass(frozen=True, slots=True)
class ShownDemonstration(ShownCase):
    charges: ChargesByDefendant
    answer: str
    """`charges` as the JSON object that the prompt asks for."""


@dataclass(frozen=True)
class Prompter:
    template: Template
    dataset: Dataset
    fact_tokens: int | None = None
    _shown: dict[int, tuple[Example, ShownDemonstration]] = field(default_factory=dict, init=False)
    """By `id`. Holding the example keeps its id from being used again."""

    def messages(self, case: Case, demonstrations: Sequence[Example]) -> list[Message]:
        return self.template.render(
            {
                "case": ShownCase(*self._show(case)),
                "demonstrations": list(map(self._demonstration, demonstrations)),
                "charges": self.dataset.charges,
                "charge_names": self.dataset.charge_names,
                "multi_label": self.dataset.multi_label,
            }
        )

    def check(self, case: Case, demonstrations: Sequence[Example]) -> None:
        """Refuse a template that would not measure what its row says.

        A part counts as shown if changing it changes the prompt, so filters are free to
        reshape it.
        """
        prompt = self.messages(case, demonstrations)
        if prompt == self.messages(_with_other_facts(case), demonstrations):
            raise InputError(
                f"{self.template.path}: the prompt leaves out the facts of the case. "
                "Add {{ case.facts }}."
            )
        for position, example in enumerate(demonstrations):
            changes = {
                "facts": replace(example, case=_with_other_facts(example.case)),
                "answer": replace(example, charges=dict.fromkeys(example.charges, ("?",))),
            }
            for part, changed in changes.items():
                others = [*demonstrations[:position], changed, *demonstrations[position + 1 :]]
                if prompt == self.messages(case, others):
                    raise InputError(
                        f"{self.template.path}: the prompt leaves out the {part} of demonstration "
                        f"{position + 1}. Show {{{{ demonstration.{part} }}}} inside "
                        "{% for demonstration in demonstrations %}, or use --method zero-shot."
                    )

    def _demonstration(self, example: Example) -> ShownDemonstration:
        if id(example) not in self._shown:
            answer = format_answer(example.charges, self.dataset.multi_label)
            shown = ShownDemonstration(*self._show(example.case), example.charges, answer)
            self._shown[id(example)] = example, shown
        return self._shown[id(example)][1]

    def _show(self, case: Case) -> tuple[str, tuple[str, ...]]:
        facts = case.facts
        if self.fact_tokens:
            beyond = next(islice(TOKEN.finditer(facts), self.fact_tokens, None), None)
            facts = facts[: beyond.start()].rstrip() if beyond else facts
        return facts, tuple(filter(None, case.defendants))


def estimate_tokens(text: str) -> int:
    """A count that needs no tokenizer. Real ones differ, most of all on Chinese."""
    return sum(map(_line_tokens, text.split("\n")))


@lru_cache(2**12)  # a suite's prompts repeat most of their lines
def _line_tokens(line: str) -> int:
    return len(TOKEN.findall(line))


def _with_other_facts(case: Case) -> Case:
    return replace(case, facts=f"Other {case.facts} other")
