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
_UP_TO_OPENER = re.compile(f".*(?:{vocab.BEFORE_CHINESE}(?<![非罪])|而非|并非|实施了?|规定的)")
_NO_CHARGE = re.compile(vocab.NO_CHARGE)

_AND = words("and or", "以及 (?<!涉)及 (?<!参)与 [、和或]")
_SEPARATOR = re.compile(f"( ?(?:[;,/&+] ?(?:and |or )?|{_AND} ?))")
_GUILTY_OF = words("guilty_of charged_with convicted_of")
_LIST = re.compile(
    rf"(?P<lead>(?P<label>{vocab.CHARGE_LABEL}(?: ?:|[是为]:?| (?:is|are):?))"
    rf"|(?P<english_verb>{_GUILTY_OF})"
    "|构成了?|犯有?(?!罪)|涉嫌"
    rf"|(?P<name>[{WHO}] ?(?::|\|(?=[^|\n]{{1,60}}+\| ?$)))|^)"
    rf"(?P<items>[^\n.。:|?!(){WHO}]{{1,200}}+)",
    re.M,
)
_NAME_LIKE = re.compile(f"[{HAN}]{{2,25}}|[a-z][a-z'-]+(?: [a-z'-]+){{0,4}}")
_LINE_IN_LIST = re.compile(
    rf"(^[{WHAT}] ?\n|{vocab.CHARGE_LABEL}:\n(?=.{{2,60}}\n[{WHAT}] ?$))({_NAME_LIKE.pattern}) ?$",
    re.M,
)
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
        text = _LIST.sub(self._mark_list, self._mark_suffixed(text))
        return _LINE_IN_LIST.sub(self._mark_line, text)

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
            stem, suffix = text[start:end], "罪" if ending["suffix"] else ""
            context = text[max(done, start - _LOOK_BACK) : start]
            before = _QUALIFIER_BEFORE.sub("", context)
            if not _stands_alone(before, stem, suffix, text[ending.end() : ending.end() + 20]):
                continue
            modifier = _modifier(before)
            listed = None if modifier else self._catalogue.look_up(stem)
            opening = start - len(context) + len(before) - len(modifier)
            pieces += text[done:opening], self._mark(listed or modifier + stem + suffix)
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
                charge = self._catalogue.look_up(stem) or stem + "罪"
                pieces += text[done : suffix.start() - len(stem)], self._mark(charge)
                done = suffix.end()
        return "".join(pieces) + text[done:]

    def _mark_list(self, match: re.Match[str]) -> str:
        """Mark the unknown items where a list of charges stands, as in "theft and littering"."""
        parts = _SEPARATOR.split(match["items"])  # items, with a separator between each two
        known, unknown, is_whole = False, [], True
        for index in range(0, len(parts), 2):
            item = parts[index].strip()
            if _MARK.fullmatch(item):
                known = True
            elif _is_name_like(item) and not (index and _starts_clause(parts[index - 1], item)):
                unknown.append(index)
            else:
                is_whole = not item
                break
        if known:
            is_list = is_whole or match["lead"] or 0 not in unknown
        else:
            is_list = match["label"] or (is_whole and (match["name"] or match["english_verb"]))
        if not (unknown and is_list):
            return match[0]
        for index in reversed(unknown):
            if index - 2 in unknown and parts[index - 1] == "、":  # one compound name
                parts[index - 2 : index + 1] = "".join(parts[index - 2 : index + 1]), "", ""
            else:
                item = parts[index].strip()
                parts[index] = self._mark(self._catalogue.resolve(item) or item)
        return match["lead"] + (GUESS if match["name"] and not known else "") + "".join(parts)

    def _mark_line(self, match: re.Match[str]) -> str:
        return match[1] + self._mark(match[2]) if _is_name_like(match[2]) else match[0]


def _stands_alone(before: str, stem: str, suffix: str, after: str) -> bool:
    """Whether a name is used as a charge, and is not a verb or a piece of a longer Chinese name."""
    if not _HAN.match(stem):
        return bool(_CLOSES_ENGLISH.match(after))
    opener = _OPENS_SUFFIXED if suffix else _OPENS_BARE
    opens = not _HAN.match(before[-1:]) or opener.search(before[-4:])
    return bool(opens and (suffix or _CLOSES_BARE.match(after)))


def _starts_clause(separator: str, item: str) -> bool:
    return "," in separator and bool(_HAN.match(item))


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
