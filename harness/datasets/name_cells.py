"""Tell a cell that holds several defendants from one long name."""

import re

from harness.datasets.text import CHINESE

_LIST_MARK = re.compile(r"[;；、，\n]")
_JOINT = re.compile(r"\s*(?:,|[&+|]|/(?!o\b)|\b(?:and|AND)\b)\s*")
_CHINESE_JOINT = re.compile(r"(?<=[\u4e00-\u9fff]{2})(?:\s+|[和与及])(?=[\u4e00-\u9fff]{2})")
_ORGANISATION = re.compile(
    r"(\b(co|company|corp|corporation|inc|limited|llc|llp|ltd|plc|gmbh|sons|bros|brothers|bank|"
    r"group|partners|associates)\b\.?|公司|集团|中心|[厂店社院局会所行部])$",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(
    r"(?i:jr|sr|esq|ii|iii|iv|alias|aka|aged?|[sdw]/o|\w+ of)\b|\d|(\w\. ?)+$"
)


def holds_several_names(cell: str, facts: str) -> bool:
    if _LIST_MARK.search(cell):
        return True
    if _ORGANISATION.search(cell):
        return False
    first, *rest = _JOINT.split(cell) if _JOINT.search(cell) else _CHINESE_JOINT.split(cell)
    others = [part for part in rest if part and not _DESCRIPTION.match(part)]
    if not (first and others):
        return False
    if CHINESE.search(cell):
        return f"{first}{others[0]}" not in facts
    return not (len(others) == 1 and "," in cell and _is_surname_first(first, others[0], facts))


def _is_surname_first(surname: str, given: str, facts: str) -> bool:
    """Whether the facts know "Smith, John" as one person."""
    if f"{given} {surname}" in facts or f"{surname} {given}" in facts:
        return True
    alone = facts.replace(f"{surname}, {given}", surname)
    is_listed = re.search(rf"{re.escape(f'{surname}, {given}')}(,| and\b)", facts)
    return surname in alone and given not in alone and not is_listed
