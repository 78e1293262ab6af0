"""Leave out what is not the answer: thinking, echoes of the prompt, and invented next cases."""

import re
from collections.abc import Iterator

_THINKING_TAG = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", re.I)
_NEW_CASE = re.compile(
    r"(?:^|(?<=[}。]))[ #*]{0,8}"
    r"(?:案情|案件|案例|事实|问题|facts|(?:next |new )?case|example|question|user|human)"
    r" ?\d{0,3}\*{0,2} ?:\**|<\|(?:im_start\|>user|user\|>|endoftext\|>)",
    re.I | re.M,
)
_ANSWER_LINE = re.compile(r"^(?:答案|answer) ?:", re.I | re.M)
_DEFENDANTS_LINE = re.compile(
    rf"^(?:被告人|defendants?) ?:[^\n]*+\n\s{{0,4}}(?={_ANSWER_LINE.pattern})", re.I | re.M
)
_CANDIDATES_BELOW = re.compile(r"^(?:候选罪名|candidate charges): ?(?:\n- [^\n]*+)++", re.I | re.M)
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
    """The reply up to its first "Facts:", then what to read if no answer comes before that.

    "Facts:" may open an invented case, an echo of the prompt, or a part of the model's analysis.
    """
    head, *cases = _NEW_CASE.split(_CANDIDATES_BELOW.sub("", reply))
    yield _DEFENDANTS_LINE.sub("", head)
    if not cases:
        return
    for case in cases:
        if facts and case.lstrip().startswith(facts[:200]) and _ANSWER_LINE.search(case):
            yield _DEFENDANTS_LINE.sub("", case.replace(facts, "", 1))
            return
    analysis = [head]
    for case in cases:
        if _DEFENDANTS_LINE.search(case):
            break
        analysis.append(case)
        if _ANSWER_LINE.search(case):
            break
    yield "\n".join(analysis)


def without_echoes(reply: str, facts: str) -> str:
    """The reply without the sentences that it copies from the facts."""
    said = _long_sentences(reply)
    if not (echoes := said and said & _long_sentences(facts)):
        return reply
    return _SENTENCE.sub(lambda found: "" if found[0].strip() in echoes else found[0], reply)


def _long_sentences(text: str) -> set[str]:
    stripped = (sentence.strip() for sentence in _SENTENCE.findall(text))
    return {sentence for sentence in stripped if len(sentence) >= _SHORTEST_ECHO}
