"""Turning a case and its demonstrations into chat messages."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from harness.cases import ELEMENT_KINDS, Case, Charge, ChargesByDefendant, Dataset, Example
from harness.prompting.answers import format_answer
from harness.prompting.templates import Message, Shown, Template, find_template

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
    elements: Mapping[str, Mapping[str, Sequence[str]]]
    """For each defendant whose elements are annotated, the passages of each kind."""


class Prompter:
    def __init__(
        self, template: Template, dataset: Dataset, fact_tokens: int | None = None
    ) -> None:
        self.template = template
        self.dataset = dataset
        self.others: dict[str, Template] = {}
        """The further templates that a strategy has asked for."""
        self.fact_tokens = fact_tokens
        # By `id`. Holding the example keeps its id from being used again.
        self._shown: dict[int, tuple[Example, ShownDemonstration]] = {}

    def messages(
        self,
        case: Case,
        demonstrations: Sequence[Example],
        candidates: tuple[str, ...] = (),
        template: str | None = None,
        variables: Mapping[str, Any] | None = None,
    ) -> list[Message]:
        if template and template not in self.others:
            self.others[template] = find_template(template, self.dataset.language)
        chosen = self.others[template] if template else self.template
        charges = self.defined_charges if chosen.shows_definitions else self.dataset.charges
        if candidates:
            charges = tuple(charge for charge in charges if charge.name in candidates)
        return chosen.render(
            {
                "case": ShownCase(*self._show(case)),
                "demonstrations": list(map(self.demonstration, demonstrations)),
                "charges": charges,
                "charge_names": candidates or self.dataset.charge_names,
                "multi_label": self.dataset.multi_label,
                **(variables or {}),
            }
        )

    @cached_property
    def defined_charges(self) -> tuple[Charge, ...]:
        """Only a prompt that shows definitions should start a download."""
        from harness.datasets.statutes import with_statutes

        return with_statutes(self.dataset.charges)

    def demonstration(self, example: Example) -> ShownDemonstration:
        if id(example) not in self._shown:
            answer = format_answer(example.charges, self.dataset.multi_label)
            shown = ShownDemonstration(
                *self._show(example.case), example.charges, answer, _elements(example)
            )
            self._shown[id(example)] = example, shown
        return self._shown[id(example)][1]

    def cut(self, case: Case) -> Case:
        """The case with no more facts than a prompt may show."""
        if not self.fact_tokens:
            return case
        beyond = next(islice(TOKEN.finditer(case.facts), self.fact_tokens, None), None)
        facts = case.facts[: beyond.start()].rstrip() if beyond else case.facts
        sentences = tuple(bounds for bounds in case.sentences if bounds[1] <= len(facts))
        return replace(case, facts=facts, sentences=sentences)

    def _show(self, case: Case) -> tuple[str, tuple[str, ...]]:
        return self.cut(case).facts, tuple(filter(None, case.defendants))


def _elements(example: Example) -> dict[str, dict[str, list[str]]]:
    facts = example.case.facts
    return {
        name: {
            kind: [facts[span.start : span.end] for span in spans if span.label == kind]
            for kind in ELEMENT_KINDS
        }
        for name, spans in example.elements.items()
        if spans
    }


def estimate_tokens(text: str) -> int:
    """A count that needs no tokenizer. Real ones differ, most of all on Chinese."""
    return sum(map(_line_tokens, text.split("\n")))


@lru_cache(2**12)  # a suite's prompts repeat most of their lines
def _line_tokens(line: str) -> int:
    return len(TOKEN.findall(line))
