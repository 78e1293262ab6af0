"""Swap each mention of a defendant, in the forms that models use, for their mark."""

import re
from collections import Counter
from functools import lru_cache

from harness.alignment.text import (
    FIRST_DEFENDANT,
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
_BRACKETS = "<>[]【】《》() "
_NAME_GOES_ON = re.compile(r"(?<=某)[某甲乙丙丁戊\d]")
_OTHER_PARTY = re.compile(r"(?:[被受]害人|证人|victim |witness )$", re.I)
_ARTICLE_OR_PRONOUN = re.compile(
    r"A (?!(?:is|was|has|had|and|or|should|would|will|can|could|may|must|did|does|also|gets|faces"
    r"|commits|took|with|of|for|[a-z]+ed)\b)[a-z]|I(?: (?!is\b|and\b)[a-z]|')"
)
_STRANGER = re.compile(
    r"(?:被告人?|defendant )(?:[a-z](?![a-z])|\d+|[甲乙丙丁])|第[一二三四五]被告人?|[被受]害人(?=构成|犯)"
    r"|(?:first|second|third|fourth) defendant|[\u3400-\u9fff]某{1,2}[甲乙丙丁\d]?(?=构成|犯|的行为)"
)
_ONLY_NAMES = re.compile(r"(?:\([^()]*+\)|(?:'s )?charges?|的?罪名|and|[\W和与及])*+")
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
        for form, mark, any_case in self._forms:
            marked = _mark_form(text, text, form, mark)
            if any_case and len(marked) == len(text) and mark not in marked:
                marked = _mark_form(text, _lower(text), _lower(form), mark)
            text = marked
        return _STRANGER.sub(STRANGER, _TITLED.sub("", plain(text)))

    def named(self, outline: str) -> list[str]:
        """The defendants marked in an outline, in order of mention."""
        marks = dict.fromkeys(_MARK.findall(outline))
        return [self.names[ord(mark) - FIRST_DEFENDANT] for mark in marks if mark != STRANGER]

    def only_named(self, text: str) -> list[str]:
        """The defendants in normalised `text`, if it is a list of names and no more."""
        outline = self.outline(text)
        return self.named(outline) if _ONLY_NAMES.fullmatch(outline) else []


@lru_cache(maxsize=256)
def _forms(names: tuple[str, ...]) -> list[tuple[str, str, bool]]:
    """Each form that means one defendant, longest first, with its mark and whether case is free."""
    full, short = [], []
    for index, name in enumerate(names):
        mark = chr(FIRST_DEFENDANT + index)
        bare = normalise(name).strip(_BRACKETS)
        core = _LEADING_TITLE.sub("", bare)
        full.append((bare, mark, len(bare) > 1))
        parts = {core} | {part for part in core.split() if len(part) > 2 and part[0].isupper()}
        short += [
            (part, mark, len(part) > 1) for part in sorted(parts - {bare}) if not part.isdigit()
        ]
        if core != bare:
            full += [
                (f"{title}{core}", mark, True)
                for title in ("被告人", "Defendant ")
                if f"{title}{core}" != bare
            ]
    uses = Counter(form for form, _, _ in full + short)
    forms = full + [entry for entry in short if uses[entry[0]] == 1]
    return sorted((entry for entry in forms if entry[0]), key=lambda entry: -len(entry[0]))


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
