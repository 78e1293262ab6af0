"""Where a case's facts name its defendants."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from harness.cases import Case, Span
from harness.homonyms import is_homonym

NO_NAME = {"Mr", "Mrs", "Ms", "Miss", "Dr", "Defendant", "Accused", "The", "Co", "Inc", "Ltd"}
_CAPITALISED = re.compile(r"(?<!\S)[A-Z][\w'-]+")
_WITHIN_WORD = re.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]")


def find_mentions(case: Case) -> list[Span]:
    """Each mention, labelled with the whole name. 刘某某 is not also 刘某, nor is Lister Li.

    Part of a name, such as a surname, counts if no other defendant shares it.
    """
    owners, lengths = _forms(case.defendants)
    if not owners:
        return []
    facts = case.facts
    mentions: list[Span] = []
    for initial in re.finditer(f"[{re.escape(''.join(lengths))}]", facts):
        start = initial.start()
        if (mentions and start < mentions[-1].end) or _WITHIN_WORD.match(facts, start):
            continue
        for length in lengths[initial[0]]:
            end = start + length
            if end <= len(facts) and facts[start:end] in owners and _is_name(facts, start, end):
                mentions.append(Span(start, end, owners[facts[start:end]]))
                break
    return mentions


def _is_name(facts: str, start: int, end: int) -> bool:
    return not _WITHIN_WORD.match(facts, end) and not is_homonym(facts, start, end)


@lru_cache(maxsize=16)  # some callers ask once for each sentence of a case
def _forms(defendants: tuple[str, ...]) -> tuple[dict[str, str], dict[str, list[int]]]:
    """Whose name each form is, and the forms' lengths by their first character, longest first.

    Looking up these few lengths takes no longer for 500 names than for two.
    """
    names = list(filter(None, defendants))
    parts = [(part, name) for name in names for part in set(_CAPITALISED.findall(name)) - NO_NAME]
    sharers = Counter(part for part, _ in parts)
    owners = {part: name for part, name in parts if sharers[part] == 1} | {n: n for n in names}
    lengths = defaultdict(set)
    for form in owners:
        lengths[form[0]].add(len(form))
    return owners, {initial: sorted(lengths[initial], reverse=True) for initial in sorted(lengths)}
