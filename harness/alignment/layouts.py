"""Rewrite tables, lists and marked verdicts as `Name: charges` lines."""

import re

from harness.alignment.lists import DENIED, charge_list, is_list
from harness.alignment.outline import CHARGES, GROUP, NAMES, Outline
from harness.alignment.text import TAG, WHAT, WHO
from harness.alignment.vocabulary import words

SUBJECT = f"{NAMES}|{GROUP}"
_LABEL = f"{words('final')}|{words('verdict')}|{words('charge')}"
_TABLE = re.compile(r"(?m)(?:^(?=.*\|).*+(?:\n|$)){2,}")
_VERDICT = re.compile(rf"(?m)(?:^[ •]?(?:{_LABEL})(?: ?:|$)|{TAG})\n{{0,2}}(?:.+\n?)*+")
_SENTENCE = re.compile(
    rf"(?m)(?:^|(?<=[:,;.。•{TAG}])(?!(?<=[{WHO}],) ?[{WHO}]))(?: and)? ?"
    rf"(?:(?P<who>{SUBJECT}) ?{words('gives')} ?(?P<what>{CHARGES})"
    rf"|(?P<shared>{CHARGES}) for (?P<whom>{SUBJECT}))(?= ?(?:$|[,;.。]))"
)
_LIST_BELOW = re.compile(
    rf"(?m)^[ •]?(?P<lead>{NAMES}|{_LABEL}|{TAG}):? ?\n\n?"
    rf"(?P<items>(?:•.*\n{{0,2}})++|(?:[^\n{WHO}{TAG}]{{1,60}}(?:\n|$))++)"
)
_NAMES_BELOW = re.compile(
    rf"(?m)(?:\A|(?<=\n\n))(?:(?:{_LABEL}):)? ?({CHARGES}):?((?:\n(?:•|\w+: ?){NAMES} ?$)+)"
)


def as_lines(outline: Outline) -> list[str]:
    text = outline.text.strip()
    lines = [line for line in text.split("\n") if line.strip()]
    has_charge = re.search(f"(?m)(?:^|[•,;、] ?)[{WHAT}]", text)
    if has_charge and all(is_list(outline, line) for line in lines):
        return [TAG + line for line in lines]
    text = _NAMES_BELOW.sub(lambda m: f"{'、'.join(re.findall(NAMES, m[2]))}:{m[1]}", text)
    text = _TABLE.sub(lambda table: _table(outline, table[0]), text)
    text = _VERDICT.sub(lambda verdict: _verdict(outline, verdict[0]), text)
    text = _LIST_BELOW.sub(lambda below: _joined(outline, below), text.replace(TAG, f"\n{TAG}"))
    return [line.strip() for line in text.split("\n")]


def _table(outline: Outline, table: str) -> str:
    lines = [line.strip(" |") for line in table.splitlines() if line.strip(" |:-")] or [""]
    rows = [[cell.strip() for cell in line.split("|")] for line in lines]
    if sum(bool(re.fullmatch(NAMES, cell)) for cell in rows[0]) > 1:  # a column for each
        rows = [list(column) for column in zip(*rows, strict=False)]
    titles = [re.search(_LABEL, cell) and not re.search(words("aside"), cell) for cell in rows[0]]
    stated = []
    for row in rows[1:] if any(titles) else rows:
        who = next((cell for cell in row if re.fullmatch(SUBJECT, cell)), "")
        titled = [cell for cell, title in zip(row, titles, strict=False) if title][::-1]
        lists = {cell: charge_list(outline, cell) for cell in titled or row}
        known = [cell for cell, found in lists.items() if found and found.is_known]
        answer = next(iter(known or titled), "")
        is_denied = any(DENIED.match(cell) for cell in row if cell != answer)
        is_form = answer and (who or titled) and not is_denied
        stated.append(f"{who or 'charge'}:{answer}" if is_form else "|".join(["", *row]))
    return "\n".join(stated) + "\n"


def _verdict(outline: Outline, verdict: str) -> str:
    """A verdict is a form if each of its charges is in a sentence of the plainest kind."""
    if outline.charges(_SENTENCE.sub("", verdict)):
        return verdict
    return _SENTENCE.sub(lambda m: f"\n{m['who'] or m['whom']}:{m['what'] or m['shared']}", verdict)


def _joined(outline: Outline, below: re.Match[str]) -> str:
    items = [item.strip(" •.。;,") for item in below["items"].split("\n") if item.strip()]
    is_whole = all(is_list(outline, item) for item in items)
    return f"{below['lead']}:{';'.join(items)}\n" if is_whole else below[0]
