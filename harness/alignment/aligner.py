"""Turn a reply into a prediction."""

import re
from collections.abc import Sequence
from typing import Any

from harness.alignment import structured, trimming
from harness.alignment.catalogue import Catalogue
from harness.alignment.defendants import Defendants
from harness.alignment.findings import Findings
from harness.alignment.outline import FINAL
from harness.alignment.prose import ProseReader
from harness.alignment.text import normalise, words
from harness.cases import UNNAMED, Case, Charge, Prediction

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


class Aligner:
    """Reads replies against one dataset's charges. It never sees a gold label."""

    def __init__(self, charges: Sequence[Charge]):
        self._catalogue = Catalogue(charges)

    def resolve(self, name: str) -> str | None:
        """The listed charge that one typed name means, or None if it is off-list or ambiguous."""
        return self._catalogue.resolve(name)

    def align(self, case: Case, reply: str) -> Prediction:
        if exact := self._as_requested(case, reply):
            return exact
        text = trimming.without_thinking(normalise(reply))
        facts = normalise(case.facts).strip()
        for answer in trimming.possible_answers(text, facts):
            findings = self._read(case, answer, facts)
            if findings.is_firm:
                break
        given, loose = findings.result()
        if not loose and not any(given.values()):
            return Prediction.empty(case, "refused" if _REFUSAL.search(text) else "unreadable")
        listed = self._catalogue.names
        off_list = {name: tuple(c for c in given[name] if c not in listed) for name in given}
        return Prediction(
            case.id,
            {name: tuple(c for c in given[name] if c in listed) for name in given},
            {name: charges for name, charges in off_list.items() if charges},
            tuple(loose),
        )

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
