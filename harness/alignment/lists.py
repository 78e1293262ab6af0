"""Read a list of charges, where a form says that one stands. There any name counts."""

import re
from typing import NamedTuple

from harness.alignment.outline import Outline
from harness.alignment.text import HAN, WHAT, WHO
from harness.alignment.vocabulary import words

DENIED = re.compile(rf"\?|[ :|(,—–-]*{words('denied')}")
_NO_CHARGE = re.compile(rf" ?{words('no_charge')}(?= ?(?:$|[,.。;(—–-]))")
_KNOWN = (
    rf"[{WHAT}](?: ?\((?:或|or )?[{WHAT}]\))?"
    rf"(?= ?(?:$|[,;、/&+.。!:|()—–{WHO}{WHAT}-]|{words('after_name')}))"
)
_UNKNOWN = (
    rf"(?:(?<!,)|(?=[{HAN}]{{2,25}}罪))[{HAN}{WHAT}]{{2,25}}?(?:、[{HAN}]{{1,25}}?){{0,9}}?"
    rf"(?:罪|(?=[和及][{WHAT}])|(?![{HAN}{WHAT}]|、[{HAN}]))"
    rf"|[a-z{WHAT}][a-z'{WHAT}-]*+(?: (?!and |or )[a-z'{WHAT}-]++){{0,4}}"
)
_ITEM = re.compile(
    rf" ?(?:[,;、/&+] ?)?(?:{words('and')} ?)?(?:\d{{1,2}}[.、)] ?)?(?P<verb>{words('gives')} ?)?"
    rf"(?:(?P<known>{_KNOWN})|(?P<unknown>{_UNKNOWN})(?= ?(?:$|[,;、/&+.。(]|{words('and')})))"
)
_NEXT_DEFENDANT = re.compile(rf"[{WHO}] ?[:→=—–-].*")
_ADDED = re.compile(
    rf"(?:{words('adds')}[^.。{WHO}]{{0,40}}?|[,;、] ?(?=.(?:[,;、.。]|$| under)))([{WHAT}])"
)


class ChargeList(NamedTuple):
    charges: list[str]
    end: int
    is_known: bool  # it has a real offence or says "not guilty"; unknown words may be a remark


def charge_list(outline: Outline, line: str, start: int = 0) -> ChargeList | None:
    """The list at `start`, unless the rest of the line takes it back or adds to it."""
    if nothing := _NO_CHARGE.match(line, start):
        return ChargeList([], nothing.end(), is_known=True)
    charges: list[str] = []
    end, is_known = start, False
    while (item := _ITEM.match(line, end)) and not (item["verb"] and charges):
        if item["known"]:
            charges += outline.charges(item["known"])
            is_known = True
        elif re.search(words("not_a_name"), item["unknown"]):
            break
        else:
            name = outline.spelled(item["unknown"])
            charges.append(outline.catalogue.resolve(name) or name)
            is_known |= name != item["unknown"] and bool(re.search("[a-z罪]$", name))  # petty theft
        end = item.end()
    rest = _NEXT_DEFENDANT.sub("", line[end : end + 300])
    is_whole = set(outline.charges("".join(_ADDED.findall(rest)))) <= set(charges)
    is_firm = charges and is_whole and not DENIED.match(rest)
    return ChargeList(charges, end, is_known) if is_firm else None


def is_list(outline: Outline, line: str) -> bool:
    """Whether a line is a list and no more."""
    found = charge_list(outline, text := line.strip(" •.。;,"))
    return found is not None and found.end == len(text)
