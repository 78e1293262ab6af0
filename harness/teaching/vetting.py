"""From a writer's replies to the cases that are fit to train on."""

import re
from collections.abc import Sequence

from harness.alignment import without_thinking
from harness.backends.protocol import Reply
from harness.cases import Dataset, Example, Language
from harness.datasets import detect_language
from harness.datasets.checks import spells_out
from harness.datasets.copies import copy_groups, find_copies
from harness.datasets.limits import CASE_CHARACTERS
from harness.mentions import find_mentions
from harness.prompting.prompter import TOKEN
from harness.teaching.orders import Order

FEWEST_TOKENS = 20
LEAST_VARIETY = 0.6
"""The share of a text's runs of four tokens that must differ, or the model was stuck in a loop."""
FAILED = {
    "cut_off": "cut off (raise --max-tokens)",
    "too_long": "a prompt too long for the context window (add --fact-tokens)",
    "filtered": "filtered by the service",
    "refused": "refused",
    "unreadable": "no text",
}
_MARKUP = re.compile(r"^\s*(```.*|#+ .*|-{3,})$|\*\*|</?facts>", re.MULTILINE)
_OPENING = re.compile(
    r"\A((sure|certainly|here is|here's|好的|以下是)[^\n]*[:：]\s*\n)?\s*((facts|案情)\s*[:：])?",
    re.IGNORECASE,
)
_NOT_TEXT = re.compile(r"\A[{\[]\s*[\"{]|[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffd]")
_REFUSAL = re.compile(
    r"\A(I\b|Sorry|As an AI|(很|非常)?抱歉|对不起|我(不能|无法)|作为(一个)?(AI|人工智能))"
)
_VERDICT = re.compile(
    r"\b((found|plead\w*) guilty|guilty of|convicted of|charged (\w+ )?with|sentenced to)\b"
    r"|(构成|涉嫌|犯(?!罪))[^，。；\n]{2,25}(?<![犯认悔])罪(?!犯)|本院认为|判处",
    re.IGNORECASE,
)


def read_case(order: Order, reply: Reply, language: Language) -> Example | str:
    """The case, or why it is dropped."""
    if reply.outcome != "answered":
        return FAILED[reply.outcome]
    text = _MARKUP.sub("", without_thinking(reply.text)).strip()
    facts = "\n".join(filter(None, map(str.strip, _OPENING.sub("", text).splitlines())))
    tokens = TOKEN.findall(facts)
    if _REFUSAL.search(facts):
        return FAILED["refused"]
    if _NOT_TEXT.search(facts) or len(tokens) < FEWEST_TOKENS or len(facts) > CASE_CHARACTERS:
        return "no account of facts"
    if detect_language(facts) != language:
        return "in another language"
    runs = [tuple(tokens[start : start + 4]) for start in range(len(tokens) - 3)]
    if len(set(runs)) < LEAST_VARIETY * len(runs):
        return "repeats itself"
    if {mention.label for mention in find_mentions(order.case(facts))} != set(order.charges):
        return "leaves out a defendant"
    example = order.filled(facts)
    if spells_out(example) or _VERDICT.search(facts):
        return "names the charge or a verdict"
    return example


def copies_among(written: Sequence[Example], dataset: Dataset) -> dict[str, str]:
    """By id, why each copy is dropped. Of those that copy each other, the first stays."""
    cases = [example.case for example in written]
    known = [example.case for examples in dataset.splits.values() for example in examples]
    later = [cases[row] for group in copy_groups(cases) for row in group[1:]]
    taken = [case for case, found in zip(cases, find_copies(known, cases), strict=True) if found]
    reasons = {case.id: "a copy of another written case" for case in later}
    return reasons | {case.id: "a copy of one of the dataset's cases" for case in taken}
