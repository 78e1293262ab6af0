"""Swap each mention of a defendant, in the forms that models use, for their mark."""

import re
from collections import defaultdict
from functools import lru_cache

from harness.alignment.text import EDGE, FIRST_DEFENDANT, STRANGER, WHO, fold, normalise, plain
from harness.alignment.vocabulary import words

_LEADING_TITLE = re.compile(rf"^{words('title')}\.?[ _]?", re.I)
_TITLED = re.compile(rf"{words('title')}\.? ?(?=[{WHO}])")
_NOT_THE_DEFENDANT = "(?<![被受]害人)(?<!证人)(?<!某(?=[甲乙丙丁]))(?<!victim )(?<!witness )"
_NAME_ENDS = r"(?!(?<=某)[某甲乙丙丁戊\d])"
_ARTICLE_OR_PRONOUN = re.compile(rf"A (?!{words('verb')})[a-z]|I(?: (?!is\b|and\b)[a-z]|')")
_ENGLISH_STRANGER = re.compile(r"\b(?!He|She|It|Each|Neither|Nobody)[A-Z][a-z]+(?= is guilty)")


class Defendants:
    def __init__(self, names: tuple[str, ...]):
        self.names = names
        self._forms, self._pattern = _forms(names)

    def outline(self, text: str) -> str:
        """Normalised `text` made plain, with marks for the people in it."""
        if not self._forms:
            return plain(text)
        matches = self._pattern.finditer(fold(text).lower())
        found = [(match, text[match.start() : match.end()]) for match in matches]
        exact = {self._forms[match[0]].get(typed) for match, typed in found}
        pieces, done = [], 0
        for match, typed in found:
            marks = self._forms[match[0]]
            mark, (only, *others) = marks.get(typed), set(marks.values())
            # Lower case counts only failing the right one: "hurt" is not Mr Hurt.
            if not (mark or others) and len(typed) > 1 and not (typed.islower() and only in exact):
                mark = only
            if mark and not (len(typed) == 1 and _ARTICLE_OR_PRONOUN.match(text, match.start())):
                pieces += [text[done : match.start()], mark]
                done = match.end()
        text = plain(_ENGLISH_STRANGER.sub(STRANGER, "".join(pieces) + text[done:]))
        return re.sub(words("stranger"), STRANGER, _TITLED.sub("", text))

    def named(self, outline: str) -> list[str]:
        """The defendants marked in an outline, in order of mention."""
        marks = dict.fromkeys(re.findall(f"[{WHO}]", outline))
        return [self.names[ord(mark) - FIRST_DEFENDANT] for mark in marks if mark != STRANGER]


@lru_cache(maxsize=256)
def _forms(names: tuple[str, ...]) -> tuple[dict[str, dict[str, str]], re.Pattern[str]]:
    """Each form that means one defendant, with their mark, under its plain spelling."""
    full: dict[str, str] = {}
    short: dict[str, set[str]] = defaultdict(set)
    for index, name in enumerate(names):
        mark = chr(FIRST_DEFENDANT + index)
        bare = normalise(name).strip("<>[]【】《》() ")
        full[bare] = mark
        core = _LEADING_TITLE.sub("", bare)
        parts = [p for p in core.split() if p[0].isupper() and not re.fullmatch(words("common"), p)]
        parts += [f"被告人{core}", f"Defendant {core}"] if core != bare or len(core) == 1 else []
        for form in parts if core.isdigit() else [core, *parts]:
            short[form].add(mark)
    unique = {form: marks.pop() for form, marks in short.items() if len(marks) == 1} | full
    forms: dict[str, dict[str, str]] = defaultdict(dict)
    for form in filter(None, unique):
        forms[fold(form).lower()][form] = unique[form]
    choices = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return forms, re.compile(f"{EDGE}{_NOT_THE_DEFENDANT}(?:{choices}){EDGE}{_NAME_ENDS}")
