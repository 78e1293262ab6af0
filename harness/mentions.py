"""Where a case's facts name its defendants."""

import re

from harness.cases import Case, Span


def find_mentions(case: Case) -> list[Span]:
    """Each mention, labelled with the name. 刘某某 is not also 刘某, nor is Lister Li."""
    names = sorted(filter(None, case.defendants), key=len, reverse=True)
    if not names:
        return []
    pattern = "|".join(
        _edge(name[0], "(?<!{})") + re.escape(name) + _edge(name[-1], "(?!{})") for name in names
    )
    return [Span(*match.span(), match[0]) for match in re.finditer(pattern, case.facts)]


def _edge(character: str, guard: str) -> str:
    return guard.format("[A-Za-z0-9]") if character.isascii() and character.isalnum() else ""
