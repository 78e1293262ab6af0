"""Turn a reply into a prediction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

from harness.alignment import prose, structured, trimming
from harness.alignment.catalogue import catalogue_of, stem_of
from harness.alignment.defendants import Defendants
from harness.alignment.findings import NOBODY, Findings
from harness.alignment.forms import read_outline
from harness.alignment.outline import Outline
from harness.alignment.text import normalise
from harness.alignment.vocabulary import markup, words
from harness.cases import UNNAMED, Case, Charge, Prediction

_HYPOTHESIS = re.compile(rf"{words('aside')}[^\n.。]{{0,200}}\s*(?:```\w*\s*)?$", re.I)


@dataclass(frozen=True)
class Alignment:
    """A reply's prediction, and how it was read."""

    prediction: Prediction
    way: Literal["form", "guessed"]  # read exactly, or from prose
    named: tuple[str, ...] = ()  # every charge in a guessed reply, listed or not
    copied_placeholder: bool = False  # as in {"name": "charge"}


class Aligner:
    """Reads replies against one dataset's charges. It never sees a gold label."""

    def __init__(self, charges: Sequence[Charge]):
        self._catalogue = catalogue_of(tuple(charges))

    def resolve(self, name: str) -> str | None:
        """The listed charge that one typed name means, or None if it is off-list or ambiguous."""
        return self._catalogue.resolve(name)

    def align(self, case: Case, reply: str) -> Prediction:
        return self.read(case, reply).prediction

    def read(self, case: Case, reply: str, marker: str = "") -> Alignment:
        """Read a reply. What follows the last `marker`, if it has one, is the answer."""
        if exact := self._as_requested(case, reply):
            return Alignment(exact, "form")
        text = normalise(reply)
        findings, answer = self._find(case, trimming.answer_part(text, normalise(marker)))
        prediction = self._prediction(case, findings, answer)
        copied = bool(prediction.unassigned and re.search(markup("placeholder_name"), answer))
        if not all(prediction.charges.values()):
            copied |= bool(re.search(markup("placeholder"), trimming.without_thinking(text)))
        if not findings.is_guessed:
            return Alignment(prediction, "form", (), copied)
        outline = Outline(self._catalogue, Defendants(case.defendants), answer)
        named = chain((m.charge for m in outline.mentions.values()), *findings.given.values())
        return Alignment(prediction, "guessed", tuple(dict.fromkeys(named)), copied)

    def read_restatement(
        self, case: Case, original: Alignment, restatement: str
    ) -> Prediction | None:
        """The prediction, if a form answers for every defendant with charges that were named."""
        findings, _ = self._find(case, trimming.answer_part(normalise(restatement)))
        given = {stem_of(charge) for charges in findings.given.values() for charge in charges}
        is_whole_form = not (findings.is_guessed or findings.unanswered())
        is_faithful = given <= set(map(stem_of, original.named))
        return self._prediction(case, findings, "") if is_whole_form and is_faithful else None

    def _as_requested(self, case: Case, reply: str) -> Prediction | None:
        """The prediction, if the reply is exactly the JSON object that our prompts ask for."""
        try:
            fields = structured.decode(reply)
        except (ValueError, RecursionError):
            return None
        if not isinstance(fields, dict) or len(fields) != len(case.defendants):
            return None
        charges: dict[str, Any] = {}
        for name in case.defendants:
            value = fields.get("charges" if name == UNNAMED else name)
            values = value if isinstance(value, list) and value else [value]
            if not all(isinstance(item, str) and item in self._catalogue.names for item in values):
                return None
            charges[name] = tuple(dict.fromkeys(values))
        return Prediction(case.id, charges)

    def _prediction(self, case: Case, findings: Findings, text: str) -> Prediction:
        given, loose = findings.result()
        if not loose and not any(given.values()):
            is_refusal = re.search(words("refusal"), text, re.I)
            return Prediction.empty(case, "refused" if is_refusal else "unreadable")
        listed = self._catalogue.names
        on_list = {name: tuple(c for c in given[name] if c in listed) for name in given}
        others = {name: tuple(c for c in given[name] if c not in listed) for name in given}
        return Prediction(case.id, on_list, {n: c for n, c in others.items() if c}, tuple(loose))

    def _find(self, case: Case, text: str) -> tuple[Findings, str]:
        """The findings, and the part of the reply that they come from."""
        defendants, facts = Defendants(case.defendants), normalise(case.facts).strip()
        answer, *longer = trimming.possible_answers(text, facts)
        findings = self._read_answer(defendants, answer, facts)
        if longer and (findings.is_guessed or findings.unanswered()):
            further = self._read_answer(defendants, longer[0], facts)
            # What follows "Facts:" is an invented case if it answers for somebody again.
            is_analysis = findings.is_guessed and not trimming.ANSWER_LINE.search(longer[0])
            answered = findings.given.keys() - {NOBODY}
            if is_analysis or all(further.given.get(n) == findings.given[n] for n in answered):
                return further, longer[0]
        return findings, answer

    def _read_answer(self, defendants: Defendants, answer: str, facts: str) -> Findings:
        """JSON is the answer where there is any, unless a final answer follows it."""
        findings = Findings(defendants.names)
        reader = structured.JsonReader(self._catalogue, defendants, findings)
        outside, done = [], 0
        for start, end, value in structured.objects(answer):
            if lead := answer[done:start].strip(", \n"):
                findings.section += 1
            if findings.unanswered() or not _HYPOTHESIS.search(lead[-300:]):
                reader.read(value)
            outside.append(lead)
            done = end
        if findings.given and (final := re.compile(words("final"), re.I).search(answer, done)):
            findings.section += 1
            later = read_outline(Outline(self._catalogue, defendants, answer[final.start() :]))
            for owner, charges in later.given.items():
                findings.give([owner], charges)
                findings.is_guessed |= later.is_guessed
        if findings.given:
            return findings
        own_words = trimming.without_echoes(text := "\n".join([*outside, answer[done:]]), facts)
        findings = read_outline(Outline(self._catalogue, defendants, own_words))
        if findings.given or own_words == text:
            return findings
        # With no words of its own, a reply answers only if what it copied is itself a verdict.
        return read_outline(Outline(self._catalogue, defendants, text), prose.LIKELY)
