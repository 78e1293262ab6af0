"""Swap each mention of a defendant, in the forms that models use, for their mark."""

import re
from collections import defaultdict
from functools import lru_cache

from harness.alignment.text import (
    FIRST_DEFENDANT,
    HAN,
    STRANGER,
    WHO,
    normalise,
    plain,
    splits_word,
    words,
)

_TITLE = words(
    r"(?:the_)?(?:co-)?(?:defendants?|accused) mrs? ms miss dr", "被告人? 犯罪嫌疑人 上诉人"
)
_LEADING_TITLE = re.compile(rf"^{_TITLE}\.?[ _]?", re.I)
_TITLED = re.compile(rf"{_TITLE}\.? ?(?=[{WHO}])")
_POSSESSIVE = re.compile(rf"(?<=[{WHO}])'s\b")
_BRACKETS = "<>[]【】《》() "
_NAME_GOES_ON = re.compile(r"(?<=某)[某甲乙丙丁戊\d]")
_OTHER_PARTY = re.compile(r"(?:[被受]害人|证人|victim |witness )$", re.I)
_ARTICLE_OR_PRONOUN = re.compile(
    r"A (?!(?:is|was|has|had|and|or|should|would|will|can|could|may|must|did|does|also|gets|faces"
    r"|commits|took|with|of|for|[a-z]+ed)\b)[a-z]|I(?: (?!is\b|and\b)[a-z]|')"
)
_STRANGER = re.compile(
    words(
        r"defendant_(?:[a-z]|\d+) (?:first|second|third|fourth)_defendant",
        rf"""被告人?(?:[a-z](?![a-z])|\d+|[甲乙丙丁]) 第[一二三四五]被告人?
        (?:[被受]害人|[{HAN}]某{{1,2}}[甲乙丙丁\d]?)(?=构成|犯|的行为)""",
    )
)
_ONLY_NAMES = re.compile(r"(?:\([^()]*+\)|its|charges?|的?罪名|and|[\W和与及])*+")
_MARK = re.compile(f"[{WHO}]")


class Defendants:
    """One case's defendants."""

    def __init__(self, names: tuple[str, ...]):
        self.names = names
        self._forms = _forms(names)

    def outline(self, text: str) -> str:
        """Normalised `text` made plain, with marks for the people in it."""
        if not self._forms:
            return plain(text)
        for form, mark in self._forms:
            text = _mark_form(text, text, form, mark)
        # Another letter case counts only failing the right one: "hurt" is not Mr Hurt.
        missing = {mark for _, mark in self._forms if mark not in text}
        for form, mark in self._forms:
            if mark in missing and len(form) > 1:
                text = _mark_form(text, _lower(text), _lower(form), mark)
        return _STRANGER.sub(STRANGER, _TITLED.sub("", plain(_POSSESSIVE.sub(" its", text))))

    def named(self, outline: str) -> list[str]:
        """The defendants marked in an outline, in order of mention."""
        marks = dict.fromkeys(_MARK.findall(outline))
        return [self.names[ord(mark) - FIRST_DEFENDANT] for mark in marks if mark != STRANGER]

    def only_named(self, text: str) -> list[str]:
        """The defendants in normalised `text`, if it is a list of names and no more."""
        outline = self.outline(text)
        return self.named(outline) if _ONLY_NAMES.fullmatch(outline) else []


@lru_cache(maxsize=256)
def _forms(names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each form that means one defendant, with their mark, longest first."""
    full: dict[str, str] = {}
    short: dict[str, set[str]] = defaultdict(set)
    for index, name in enumerate(names):
        mark = chr(FIRST_DEFENDANT + index)
        bare = normalise(name).strip(_BRACKETS)
        full[bare] = mark
        core = _LEADING_TITLE.sub("", bare)
        forms = [part for part in core.split() if len(part) > 2 and part[0].isupper()]
        forms += [f"被告人{core}", f"Defendant {core}"] if core != bare or len(core) == 1 else []
        for form in forms if core.isdigit() else [core, *forms]:
            short[form].add(mark)
    unique = {form: marks.pop() for form, marks in short.items() if len(marks) == 1} | full
    return [(form, unique[form]) for form in sorted(unique, key=len, reverse=True) if form]


def _lower(text: str) -> str:
    return text.replace("İ", "I").lower()  # the one capital whose lower case is longer


def _mark_form(text: str, searched: str, form: str, mark: str) -> str:
    pieces: list[str] = []
    done = 0
    start = searched.find(form)
    while start >= 0:
        end = start + len(form)
        if not (
            splits_word(text, start)
            or splits_word(text, end)
            or _NAME_GOES_ON.match(text, end)
            or _OTHER_PARTY.search(text, max(0, start - 8), start)
            or (len(form) == 1 and _ARTICLE_OR_PRONOUN.match(text, start))
        ):
            pieces += text[done:start], mark
            done = end
        start = searched.find(form, end)
    return "".join(pieces) + text[done:]
