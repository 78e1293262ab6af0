"""Turn a reply into a prediction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from harness.alignment import structured, trimming
from harness.alignment.catalogue import Catalogue
from harness.alignment.defendants import Defendants
from harness.alignment.findings import Findings
from harness.alignment.mentions import Mentions
from harness.alignment.outline import FINAL
from harness.alignment.prose import ProseReader
from harness.alignment.text import normalise, plain, words
from harness.cases import UNNAMED, Case, Charge, Outcome, Prediction

_FINAL = re.compile(FINAL, re.I)
_ONLY_PUNCTUATION = re.compile(r"[\s,]*")
_REFUSAL = re.compile(
    words(
        """sorry apologi[sz]e as_an_ai i_(?:cannot|can't|can_not|won't|will_not|must_decline)
        (?:unable|not_able|impossible|not_possible)_to cannot_(?:be_)?determined?
        (?:not_enough|insufficient)_information""",
        """抱歉 对不起 作为.{0,4}(?:ai|人工智能)
        (?:无法|不能|不便)(?:为[你您])?(?:提供|回答|给出|判断|确定|协助)""",
    ),
    re.I,
)
_PLACEHOLDER = re.compile(r'[:\[] ?"(?:charge|罪名|\.\.\.)"|<charge>')


@dataclass(frozen=True)
class Alignment:
    """A reply's prediction, and how it was read."""

    prediction: Prediction
    way: Literal["form", "guessed"]
    """`form` if the answer was read exactly, and `guessed` if it is prose."""
    named: tuple[str, ...] = ()
    """Every charge that a guessed reply names, listed or not. A restatement chooses among them."""
    copied_placeholder: bool = False
    """Whether the answer copies a prompt's placeholder, such as {"name": "charge"}."""


class Aligner:
    """Reads replies against one dataset's charges. It never sees a gold label."""

    def __init__(self, charges: Sequence[Charge]):
        self._catalogue = Catalogue(charges)

    def resolve(self, name: str) -> str | None:
        """The listed charge that one typed name means, or None if it is off-list or ambiguous."""
        return self._catalogue.resolve(name)

    def align(self, case: Case, reply: str) -> Prediction:
        return self.read(case, reply).prediction

    def read(self, case: Case, reply: str, marker: str = "") -> Alignment:
        """Read a reply. What follows the last `marker`, if it has one, is the answer."""
        if exact := self._as_requested(case, reply):
            return Alignment(exact, "form")
        text = trimming.without_thinking(normalise(reply))
        if marker:
            text = text.rpartition(normalise(marker))[2]
        prediction, findings = self._predict(case, text)
        copied = bool(_PLACEHOLDER.search(text))
        if findings.is_labelled:
            return Alignment(prediction, "form", (), copied)
        mentions = Mentions(self._catalogue)
        named = dict.fromkeys(filter(None, mentions.charges(mentions.outline(plain(text)))))
        return Alignment(prediction, "guessed", tuple(named), copied)

    def read_restatement(
        self, case: Case, original: Alignment, restatement: str
    ) -> Prediction | None:
        """The prediction, if a form answers for every defendant with charges that were named."""
        text = trimming.without_thinking(normalise(restatement))
        keys = [normalise(name) or "charges" for name in case.defendants]
        read = self.read(case, restatement)
        given = read.prediction
        empty = {
            key
            for _, _, value in structured.objects(text)
            for key in keys
            if isinstance(value, dict) and value.get(key) == []
        }
        for name, key in zip(case.defendants, keys, strict=True):
            charges = {*given.charges[name], *given.off_list.get(name, ())}
            is_answered = key in empty or (charges and read.way == "form")
            if not is_answered or not charges <= set(original.named):
                return None
        return given

    def _predict(self, case: Case, text: str) -> tuple[Prediction, Findings]:
        facts = normalise(case.facts).strip()
        for answer in trimming.possible_answers(text, facts):
            findings = self._read(case, answer, facts)
            if findings.is_firm:
                break
        given, loose = findings.result()
        if not loose and not any(given.values()):
            outcome: Outcome = "refused" if _REFUSAL.search(text) else "unreadable"
            return Prediction.empty(case, outcome), findings
        listed = self._catalogue.names
        off_list = {name: tuple(c for c in given[name] if c not in listed) for name in given}
        return Prediction(
            case.id,
            {name: tuple(c for c in given[name] if c in listed) for name in given},
            {name: charges for name, charges in off_list.items() if charges},
            tuple(loose),
        ), findings

    def _as_requested(self, case: Case, reply: str) -> Prediction | None:
        """The prediction, if the reply is exactly the JSON object that our prompts ask for."""
        try:
            fields = structured.decode(reply)
        except (ValueError, RecursionError):
            return None
        if not isinstance(fields, dict) or len(fields) != len(case.defendants):
            return None
        charges = {}
        for name in case.defendants:
            value = fields.get("charges" if name == UNNAMED else name)
            values: list[Any] = value if isinstance(value, list) and value else [value]
            if not all(isinstance(item, str) and item in self._catalogue.names for item in values):
                return None
            charges[name] = tuple(dict.fromkeys(values))
        return Prediction(case.id, charges)

    def _read(self, case: Case, answer: str, facts: str) -> Findings:
        """JSON is the answer where there is any, unless a final answer in prose follows it."""
        defendants, findings = Defendants(case.defendants), Findings(case.defendants)
        reader = structured.JsonReader(self._catalogue, defendants, findings)
        outside, done = [], 0
        for start, end, value in structured.objects(answer):
            if not _ONLY_PUNCTUATION.fullmatch(answer, done, start):
                findings.section += 1
            reader.read(value)
            outside.append(answer[done:start])
            done = end
        if findings.is_firm:
            final = _FINAL.search(answer, done)
            prose = answer[final.start() :] if final else ""
        else:
            prose = "\n".join([*outside, answer[done:]])
        if not prose:
            return findings
        own_words = trimming.without_echoes(prose, facts)
        ProseReader(self._catalogue, defendants, findings).read(own_words)
        if findings.has_anything or own_words == prose:
            return findings
        # With no words of its own, a reply answers only if what it copied is itself a verdict.
        copied = Findings(case.defendants)
        ProseReader(self._catalogue, defendants, copied).read(prose)
        return copied if copied.is_firm else findings
