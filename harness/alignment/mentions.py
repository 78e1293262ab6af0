"""Swap each charge that a text names, listed or not, for its mark."""

import re

from harness.alignment import vocabulary as vocab
from harness.alignment.catalogue import Catalogue
from harness.alignment.text import FIRST_CHARGE, GUESS, HAN, WHAT, WHO, words

NO_CHARGE = ""
"""What "not guilty" gives a defendant: it displaces a charge discussed before it."""

_LOOK_BACK = 30
_MOST_MARKS = 0x110000 - FIRST_CHARGE
_HAN = re.compile(f"[{HAN}]")
_QUALIFIER_BEFORE = re.compile(f"(?:{vocab.QUALIFIER_BEFORE})$")
_ENDING = re.compile(f"(?P<suffix>犯?罪)?(?:{vocab.QUALIFIER_AFTER})?")
_OPENS_BARE = re.compile(f"{vocab.BEFORE_CHINESE}$")
_OPENS_SUFFIXED = re.compile(f"(?:{vocab.BEFORE_CHINESE}|{vocab.BEFORE_SUFFIXED})$")
_CLOSES_BARE = re.compile(f"(?![{HAN}])|{vocab.AFTER_CHINESE}")
_WORDS_BEFORE = re.compile(r"(?<![a-z'])(?:[a-z']+[ -])+$")
_ENGLISH_OPENER = re.compile(vocab.BEFORE_ENGLISH)
_CLOSES_ENGLISH = re.compile(f"(?! [a-z])| (?!{vocab.OBJECT_ENGLISH}){vocab.AFTER_ENGLISH}")

_SUFFIX = re.compile(f"(?=罪){vocab.NAME_SUFFIX}")
_UNKNOWN_STEM = re.compile(f"[{HAN}、]+$")
_UP_TO_OPENER = re.compile(
    f".*(?:(?!(?<=犯)罪){vocab.BEFORE_CHINESE}(?<!非)(?!(?<=犯)罪)|而非|并非|实施了?|规定的)"
)
_NO_CHARGE = re.compile(vocab.NO_CHARGE)

_SEPARATOR = re.compile(
    f"( ?(?:[;,/&+] ?(?:and |or )?|{words('and or', '以及 (?<!涉)及 (?<!参)与 [、和或]')} ?))"
)
_VERB = words("guilty_of charged_with convicted_of", "构成了? 犯有?(?!罪) 涉嫌")
_LIST = re.compile(
    rf"(?:(?P<label>{vocab.CHARGE_LABEL}(?: ?:|[是为]:?| (?:is|are):?))|(?P<verb>{_VERB})"
    rf"|(?P<name>[{WHO}] ?[:|])|^) ?(?P<items>[^\n.。:|?!(){WHO}]{{1,200}}+)",
    re.M,
)
_NAME_LIKE = re.compile(f"[{HAN}]{{2,25}}|[a-z][a-z'-]+(?: [a-z'-]+){{0,4}}")
_NOT_A_NAME = re.compile(vocab.NOT_A_NAME)
_MARK = re.compile(f"[{WHAT}]")


class Mentions:
    """The charges named in one text, and the marks given to them."""

    def __init__(self, catalogue: Catalogue):
        self._catalogue = catalogue
        self._marks: dict[str, str] = {}
        self._charges: dict[str, str] = {}

    def outline(self, text: str) -> str:
        """Plain `text` with marks for its charges."""
        text = self._mark_known(text)
        text = _NO_CHARGE.sub(lambda _: self._mark(NO_CHARGE), text)
        return _LIST.sub(self._mark_list, self._mark_suffixed(text))

    def charges(self, outline: str) -> list[str]:
        return [self._charges[mark] for mark in _MARK.findall(outline)]

    def _mark(self, charge: str) -> str:
        mark = self._marks.setdefault(charge, chr(FIRST_CHARGE + len(self._marks) % _MOST_MARKS))
        self._charges[mark] = charge
        return mark

    def _mark_known(self, text: str) -> str:
        """Mark the catalogue's names where they stand as whole names."""
        pieces: list[str] = []
        done = 0
        for start, end in self._catalogue.find(text):
            ending = _ENDING.match(text, end)
            if start < done or not ending:
                continue
            before = text[max(done, start - _LOOK_BACK) : start]
            if qualifier := _QUALIFIER_BEFORE.search(before):
                kept = 1 if before.endswith(" of ") else 0  # "crime of" also asserts the charge
                before = before if kept else before[: qualifier.start()]
                opening = start if kept else start - len(qualifier[0])
            else:
                opening = start
            stem, suffix = text[start:end], "罪" if ending["suffix"] else ""
            modifier = ""
            if _HAN.match(stem):
                opens = _OPENS_SUFFIXED if suffix else _OPENS_BARE
                if _HAN.match(before[-1:]) and not opens.search(before[-4:]):
                    continue
                if not suffix and not _CLOSES_BARE.match(text, ending.end()):
                    continue
            elif _CLOSES_ENGLISH.match(text, ending.end()):
                modifier = _modifier(before)
            else:
                continue
            listed = None if modifier else self._catalogue.look_up(stem)
            pieces += (
                text[done : opening - len(modifier)],
                self._mark(listed or modifier + stem + suffix),
            )
            done = ending.end()
        return "".join(pieces) + text[done:]

    def _mark_suffixed(self, text: str) -> str:
        """Mark the other names that end in 罪."""
        pieces: list[str] = []
        done = 0
        for suffix in _SUFFIX.finditer(text):
            run = _UNKNOWN_STEM.search(text, max(done, suffix.start() - _LOOK_BACK), suffix.start())
            stem = _UP_TO_OPENER.sub("", run[0], count=1).lstrip("、") if run else ""
            if len(stem) > 1:
                pieces += text[done : suffix.start() - len(stem)], self._mark(stem + "罪")
                done = suffix.end()
        return "".join(pieces) + text[done:]

    def _mark_list(self, match: re.Match[str]) -> str:
        """Mark the unknown items where a list of charges stands, as in "theft and littering"."""
        lead = match[0][: match.start("items") - match.start()]
        parts = _SEPARATOR.split(match["items"])
        items, separators = [part.strip() for part in parts[::2]], parts[1::2]
        length = 0
        for index, item in enumerate(items):
            # In Chinese a comma ends a clause, not an item.
            new_clause = index and "," in separators[index - 1] and _HAN.match(item)
            if not _MARK.fullmatch(item) and (new_clause or not _is_name_like(item)):
                break
            length += 1
        unknown = [index for index in range(length) if not _MARK.fullmatch(items[index])]
        if len(unknown) == length:
            whole = length == len(items)
            if not (
                match["label"] or (whole and (match["name"] or (match["verb"] or "é").isascii()))
            ):
                return match[0]
            lead += GUESS if match["name"] else ""
        for index in unknown:
            parts[2 * index] = self._mark(self._catalogue.resolve(items[index]) or items[index])
        return lead + "".join(parts)


def _is_name_like(item: str) -> bool:
    return bool(_NAME_LIKE.fullmatch(item) and not _NOT_A_NAME.search(item))


def _modifier(before: str) -> str:
    """The words that make an English name a longer one: "credit card " before "fraud"."""
    run = _WORDS_BEFORE.search(before)
    modifier = ""
    for word in reversed(re.findall("[a-z']+[ -]", run[0])[-3:] if run else []):
        if _ENGLISH_OPENER.fullmatch(word[:-1]):
            break
        modifier = word + modifier
    return modifier
