"""Where a case's facts name its defendants."""

import re
from collections import Counter

from harness.cases import Case, Span

NO_NAME = {"Mr", "Mrs", "Ms", "Miss", "Dr", "Defendant", "Accused", "The", "Co", "Inc", "Ltd"}
_CAPITALISED = re.compile(r"(?<!\S)[A-Z][\w'-]+")


def find_mentions(case: Case) -> list[Span]:
    """Each mention, labelled with the whole name. 刘某某 is not also 刘某, nor is Lister Li.

    Part of a name, such as a surname, counts if no other defendant shares it.
    """
    names = list(filter(None, case.defendants))
    parts = [(part, name) for name in names for part in set(_CAPITALISED.findall(name)) - NO_NAME]
    sharers = Counter(part for part, _ in parts)
    owners = {part: name for part, name in parts if sharers[part] == 1} | {n: n for n in names}
    if not owners:
        return []
    pattern = "|".join(
        _edge(form[0], "(?<!{})") + re.escape(form) + _edge(form[-1], "(?!{})")
        for form in sorted(owners, key=len, reverse=True)
    )
    return [Span(*match.span(), owners[match[0]]) for match in re.finditer(pattern, case.facts)]


def _edge(character: str, guard: str) -> str:
    return guard.format("[A-Za-z0-9]") if character.isascii() and character.isalnum() else ""
