"""Leave out what is not the answer: thinking, echoes of the prompt, and invented next cases."""

import re
from itertools import takewhile

from harness.alignment.text import TAG
from harness.alignment.vocabulary import markup, words

_THINKING_TAG = re.compile(f"{markup('thinking_opens')}|(?P<closing>{markup('thinking_closes')})")
_BOXED = re.compile(r"\$?\\boxed ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}\$?")
_LATEX = re.compile(markup("latex"))
_NEW_CASE = re.compile(
    rf"(?im)(?:^|(?<=[}}。]))[ #*]{{0,8}}{words('new_case')} ?\d?\*{{0,2}} ?:\**"
)
ANSWER_LINE = re.compile(markup("answer_line"))
_DEFENDANTS_LINE = re.compile(markup("defendants_line"))
_SENTENCE = re.compile(r"(?:[^\n。.:]|\.(?!\s|$))++[。.]?")
_SHORTEST_ECHO = 20  # a shorter sentence may be an answer that the facts happen to hold too


def answer_part(reply: str, marker: str = "") -> str:
    """The reply without thinking and with `TAG` for each answer tag, from the last `marker` on."""
    reply = re.sub(markup("not_an_answer"), "\n", without_thinking(reply))
    marked = re.split(re.escape(marker), reply, flags=re.I)[1:] if marker.strip() else []
    if answers := marked or [a for a in re.findall(markup("answer_block"), reply) if a.strip()]:
        reply = TAG + answers[-1].strip("* \n")
    reply = _BOXED.sub(
        lambda box: TAG + _LATEX.sub(r"\1", box[1].replace("\\\\", "\n")) + "\n", reply
    )
    return re.sub(markup("answer_opens"), TAG, re.sub(markup("answer_closes"), "\n", reply))


def without_thinking(reply: str) -> str:
    """An unclosed block runs to the end. A lone closing tag ends one that the prompt opened."""
    kept: list[str] = []
    done, thinking = 0, False
    for tag in _THINKING_TAG.finditer(reply):
        if not thinking and tag["closing"]:
            kept.clear()
        elif not thinking:
            kept.append(reply[done : tag.start()])
        done, thinking = tag.end(), not tag["closing"]
    return "\n".join(kept if thinking else [*kept, reply[done:]])


def possible_answers(reply: str, facts: str) -> list[str]:
    """The reply up to its first "Facts:", then what to read if that leaves somebody out.

    "Facts:" may open an invented case, an echo of the prompt, or a part of the model's analysis.
    """
    head, *cases = _NEW_CASE.split(reply)
    echoed = [case for case in cases if facts and case.lstrip().startswith(facts[:200])]
    answered = [case.replace(facts, "", 1) for case in echoed if ANSWER_LINE.search(case)]
    analysis = list(takewhile(lambda case: not _DEFENDANTS_LINE.search(case), cases))
    end = next((n for n, case in enumerate(analysis, 1) if ANSWER_LINE.search(case)), None)
    longer = answered[:1] or (["\n".join([head, *analysis[:end]])] if analysis else [])
    return [_DEFENDANTS_LINE.sub("", answer) for answer in [head, *longer]]


def without_echoes(reply: str, facts: str) -> str:
    """The reply without the sentences that it copies from the facts."""
    echoes = {s.strip() for s in _SENTENCE.findall(facts) if len(s.strip()) >= _SHORTEST_ECHO}
    return _SENTENCE.sub(lambda found: "" if found[0].strip() in echoes else found[0], reply)
