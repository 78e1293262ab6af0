"""Leave out what is not the answer: thinking, echoes of the prompt, and invented next cases."""

import re
from collections.abc import Iterator

_THINKING_TAG = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", re.I)
_LINE = r"(?:^|(?<=[}。]))[ #*]{0,8}"
_NEW_CASE = re.compile(
    rf"{_LINE}(?:案情|案件|案例|事实|问题|facts|(?:next |new )?case|example|question|user|human)"
    r" ?\d{0,3}\*{0,2} ?:\**|<\|(?:im_start\|>user|user\|>|endoftext\|>)",
    re.I | re.M,
)
_DEFENDANTS_THEN_ANSWER = re.compile(
    r"^(?:被告人|defendants?) ?:[^\n]*+\n\s{0,4}(?=(?:答案|answer) ?:)", re.I | re.M
)
_SENTENCE = re.compile(r"(?:[^\n。.:]|\.(?!\s|$))++[。.]?")
_SHORTEST_ECHO = 20
"""A shorter sentence may be an answer that the facts happen to hold too."""


def without_thinking(reply: str) -> str:
    """An unclosed block runs to the end. A lone closing tag ends one that the prompt opened."""
    kept: list[str] = []
    done, thinking = 0, False
    for tag in _THINKING_TAG.finditer(reply):
        if not thinking:
            if tag[1]:
                kept.clear()
            else:
                kept.append(reply[done : tag.start()])
        done, thinking = tag.end(), not tag[1]
    return "\n".join(kept if thinking else [*kept, reply[done:]])


def possible_answers(reply: str, facts: str) -> Iterator[str]:
    """The reply up to where it may run on into another case, then up to where it surely does.

    "Facts:" may also open an echo of this case, or a heading in the model's own analysis.
    """
    openings = list(_NEW_CASE.finditer(reply))
    end = len(reply)
    if openings:
        yield _DEFENDANTS_THEN_ANSWER.sub("", reply[: openings[0].start()])
        echoed = False
        ends = [opening.start() for opening in openings[1:]] + [end]
        for opening, stop in zip(openings, ends, strict=True):
            case = reply[opening.end() : stop].lstrip()
            is_this_case = facts and case.startswith(facts[:60])
            if echoed or (not is_this_case and _DEFENDANTS_THEN_ANSWER.search(case)):
                end = opening.start()
                break
            echoed = bool(is_this_case)
    yield _DEFENDANTS_THEN_ANSWER.sub("", reply[:end])


def sentences(text: str) -> set[str]:
    """The sentences of `text` that are long enough to be known again as echoes."""
    stripped = (sentence.strip() for sentence in _SENTENCE.findall(text))
    return {sentence for sentence in stripped if len(sentence) >= _SHORTEST_ECHO}


def without_echoes(reply: str, facts: str, definitions: set[str]) -> str:
    if not (said := sentences(reply)):
        return reply
    echoes = said & sentences(facts) | said & definitions
    return _SENTENCE.sub(lambda found: "" if found[0].strip() in echoes else found[0], reply)
