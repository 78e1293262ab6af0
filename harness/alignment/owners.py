"""Whom a mention of a charge may be said of, with the features of each choice."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from harness.alignment.features import Context, Token, kinds
from harness.alignment.findings import NOBODY, Owner
from harness.alignment.outline import Outline, group_size

_NEAREST = 6
_PRONOUNS = ("they", "them", "each", "他们", "她们")


class Choice(NamedTuple):
    names: Sequence[Owner]  # NOBODY also stands for somebody who is not a defendant
    features: list[str]
    in_order: bool = False  # whether they were spelled out, so that "respectively" can pair them


class Owners:
    def __init__(self, outline: Outline, tokens: list[Token], is_single: bool):
        """`is_single` says that the reply argues at length, and upholds only one charge."""
        self._tokens, self._everyone, self._is_single = tokens, outline.defendants.names, is_single
        self._places = [i for i, t in enumerate(tokens) if t.kind in ("who", "group", "rest")]
        self._roles = [self._role(place) for place in self._places]
        self._leads = [n for n, role in enumerate(self._roles) if role in ("heading", "line")]
        self._names: list[Sequence[str]] = []
        for token in (tokens[place] for place in self._places):
            named = outline.defendants.named(token.text)
            self._names.append(named if token.kind == "who" else self._members(token))

    def choices(self, index: int) -> list[Choice]:
        """The nearest references, the paragraph's subject, all in the sentence, all and none."""
        cues = Context(self._tokens, index).cues
        number = next((cue for cue in ("shares", "case", "he") if cue in cues), "any")
        count = bisect(self._places, index)
        nearest, leads = range(count)[: -_NEAREST - 1 : -1], bisect(self._leads, count - 1)
        following = range(count, len(self._places))[:2]
        chosen = dict.fromkeys([*nearest, *self._leads[max(leads - 1, 0) : leads], *following])
        closest = self._distance(count - 1, index) if count else "none"
        setting = [number, closest, f"{number} {closest}", f"single {self._is_single}"]
        is_joint = any(len(self._names[n]) > 1 for n in chosen)
        setting += [f"sole {len(self._everyone) == 1}", f"joint {is_joint} {self._is_single}"]
        near = [n for n in nearest if self._distance(n, index) in ("clause", "sentence")]
        unions: dict[str, Sequence[Owner]] = {"everyone": self._everyone, "nobody": [NOBODY]}
        if len(near) > 1:
            unions["sentence"] = list(dict.fromkeys(name for n in near for name in self._names[n]))
        choices = [Choice(unions[title], [f"{title} {f}" for f in setting]) for title in unions]
        return choices + [self._choice(n, count, index, number) for n in chosen]

    def _choice(self, n: int, count: int, index: int, number: str) -> Choice:
        place, names, role = self._places[n], self._names[n], self._roles[n]
        side, kind = "before" if n < count else "after", self._tokens[place].kind
        where, (start, end) = f"{side} {self._distance(n, index)}", sorted((place, index))
        size = "all" if len(names) == len(self._everyone) else min(len(names), 2)
        between = self._tokens[start + 1 : min(end, start + 60)]
        passed = min(sum(r != "inside" for r in self._roles[max(n + 1, count - 6) : count]), 2)
        subject = f"{side} {role != 'inside'} {passed}"
        found = [where, subject, f"{where} {subject}", f"{subject} {kind} {role}"]
        found += [f"rank {max(n - count, -3)}", f"{number} {size}", f"{where} {kind} {size}"]
        found += [f"{where} over {k}" for k in ("what", "group", "rest") if k in kinds(between)]
        found += [f"single {self._is_single} {size}", f"{where} {role == 'heading'}"]
        for edge, near in ("left", self._tokens[place - 1]), ("right", self._tokens[place + 1]):
            found += [f"by {side} {kind} {edge} {near.word}", f"{where} {kind} {edge} {near.kind}"]
        gap = " ".join(token.kind or token.word for token in between[:2])
        found += [f"by {side} gap {gap} {len(between) < 4}", f"by {self._tokens[place].word}"]
        return Choice(names or [NOBODY], found, in_order=kind == "who")

    def _distance(self, n: int, index: int) -> str:
        reference, mention = self._tokens[self._places[n]], self._tokens[index]
        units = ("clause", "sentence", "line")
        return next((u for u in units if getattr(reference, u) == getattr(mention, u)), "far")

    def _role(self, index: int) -> str:
        """What a reference opens. One that opens nothing is seldom the subject."""
        around = Context(self._tokens, index)
        line = around.within("line", around.before + around.after)
        is_title = len(line) < 8 and not {"what", "stop"} & {token.kind for token in line}
        if is_title or around.after[0].text == ":":
            return "heading"
        *lead, opening = around.within("clause", around.before)
        is_owner = "relative" in kinds(around.after[1:2])  # "Liu's father"
        if is_owner or any(t.text != "•" and t.kind not in ("topic", "sums") for t in lead):
            return "inside"
        return "line" if opening.kind == "line" else "clause"

    def _members(self, token: Token) -> Sequence[str]:
        """Whom "both", "all three" or "the others" stands for."""
        size, everyone, last = group_size(token.text), self._everyone, self._names[-_NEAREST:][::-1]
        recent = list(dict.fromkeys(name for names in last for name in names[:-10:-1]))
        if token.kind == "rest":
            taken = recent[: len(everyone) - (size or 1)]
            return [name for name in everyone if name not in taken]
        if size == len(everyone) or len(everyone) == 1 or not (size or token.text in _PRONOUNS):
            return everyone
        if token.text.startswith(("前", "the first")):
            recent.reverse()
        if size:
            return recent[:size] if len(recent) >= size else ()
        return next((names for names in [*last, recent] if len(names) > 1), everyone)
