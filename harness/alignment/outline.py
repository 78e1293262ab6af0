"""A reply with one mark for each defendant and each real offence: "Ⓐ、Ⓑ均构成①,Ⓒ构成②。"."""

import re
from typing import NamedTuple

from harness.alignment.catalogue import QUALIFIER_AFTER, QUALIFIER_BEFORE, Catalogue
from harness.alignment.defendants import Defendants
from harness.alignment.text import FIRST_CHARGE, WHAT, WHO, plain
from harness.alignment.vocabulary import words

NAMES = rf"[{WHO}](?: ?(?:[,、/&] ?)?(?:{words('and')} ?)?[{WHO}])*+"
CHARGES = rf"[{WHAT}](?: ?(?:[、/&+] ?)?(?:{words('and')} ?)?[{WHAT}])*+"
GROUP = words("group")
_SIZES = ("both|pair|two|[两双二2]", "three|[三3]", "four|[四4]", "five|[五5]", *"六七八九")
_QUALIFIER_BEFORE = re.compile(f"{QUALIFIER_BEFORE}$")
_ENDING = re.compile(f"(?:犯?(?P<suffix>罪)(?![名行犯证责]))?(?:{QUALIFIER_AFTER})?")
_MOST_MARKS = 0x110000 - FIRST_CHARGE
_MARK = re.compile(f"[{WHAT}]")
_BULLET = re.compile(r"(?m)^ ?(?:[-•·+]|\(?(?:\d{1,3}|[一二三四五六七八九十]{1,3})[.、)]) ?")
_REMARK = re.compile(rf" ?\((?!no|n/a|rejected|不|否|.{{0,9}}{GROUP})[^()\n{WHO}{WHAT}]{{0,120}}\)")
_LONG_LIST = re.compile(rf"[{WHAT}](?:[ \n•,;、]{{1,4}}[{WHAT}]){{4,}}+")


class Mention(NamedTuple):
    charge: str  # the dataset's name for it, or the reply's own if it is off-list
    spelling: str


class Outline:
    def __init__(self, catalogue: Catalogue, defendants: Defendants, text: str):
        self.catalogue, self.defendants = catalogue, defendants
        self._marks: dict[Mention, str] = {}
        self.mentions: dict[str, Mention] = {}
        marked = _BULLET.sub("•", self._mark_charges(defendants.outline(text)))
        self.text = _LONG_LIST.sub(self._unless_every_candidate, _REMARK.sub("", marked))
        bold = "\n".join(re.findall(r"\*\*([^*\n]{1,100})\*\*", text))
        self.in_bold = set(self.charges(self._mark_charges(plain(bold))))

    def charges(self, part: str) -> list[str]:
        return [self.mentions[mark].charge for mark in _MARK.findall(part)]

    def spelled(self, part: str) -> str:
        return _MARK.sub(lambda mark: self.mentions[mark[0]].spelling, part)

    def _mark_charges(self, text: str) -> str:
        pieces, done = [], 0
        for start, end in self.catalogue.find(text):
            if start < done or not (ending := _ENDING.match(text, end)):
                continue
            stem, suffix = text[start:end], ending["suffix"] or ""
            listed = self.catalogue.look_up(stem)
            if not (listed or suffix or len(stem) > 3):
                continue  # 侮辱 and 爆炸 are ordinary words too
            if qualifier := _QUALIFIER_BEFORE.search(text, max(done, start - 20), start):
                start = qualifier.start()
            mention = Mention(listed or stem + suffix, text[start : ending.end()])
            fresh = chr(FIRST_CHARGE + len(self._marks) % _MOST_MARKS)
            self.mentions[mark := self._marks.setdefault(mention, fresh)] = mention
            pieces += [text[done:start], mark]
            done = ending.end()
        return "".join(pieces) + text[done:]

    def _unless_every_candidate(self, run: re.Match[str]) -> str:
        listed = self.catalogue.names
        return "" if len(listed) > 4 and listed.issubset(self.charges(run[0])) else run[0]


def group_size(phrase: str) -> int | None:
    """How many people "both defendants" or the like stands for, if it says."""
    return next((size for size, word in enumerate(_SIZES, 2) if re.search(word, phrase)), None)
