"""The language of a dataset's facts."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice

from harness.cases import Example, Language
from harness.datasets.text import CHINESE

_CASES_READ = 200
_LATIN_WORD = re.compile(r"[A-Za-z]+")
_OTHER_WORD = re.compile(r"[^\W\d_A-Za-z\u4e00-\u9fff]+")
_KANA = re.compile(r"[\u3040-\u30ff]")
_COMMON_ENGLISH = re.compile(r"\b(the|and|of|to|with|from|by|at|that|he|she|his|her|had)\b", re.I)
_WORDS_TO_JUDGE = 12


def facts_sample(splits: Mapping[str, Iterable[Example]]) -> str:
    return " ".join(
        example.case.facts
        for examples in splits.values()
        for example in islice(examples, _CASES_READ)
    )


def detect_language(text: str) -> Language:
    """The language of the template that suits the text best."""
    return "zh" if len(CHINESE.findall(text)) > len(_LATIN_WORD.findall(text)) else "en"


def is_other_language(text: str) -> bool:
    """Whether the text is plainly neither Chinese nor English."""
    if detect_language(text) == "zh":
        return len(_KANA.findall(text)) > len(CHINESE.findall(text)) / 4
    words = _LATIN_WORD.findall(text)
    if len(_OTHER_WORD.findall(text)) > len(words):
        return True
    is_prose = len(set(words)) >= _WORDS_TO_JUDGE
    return is_prose and len(_COMMON_ENGLISH.findall(text)) < len(words) / 50
