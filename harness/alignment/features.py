"""Cut prose into tokens, and describe each mention of a charge by the tokens around it."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from harness.alignment.outline import CHARGES, GROUP, NAMES, Outline
from harness.alignment.text import EDGE, TAG, WHAT
from harness.alignment.vocabulary import CUES, words

_PHRASES = sorted((c for c in CUES if not re.fullmatch("[a-z]+|.", c)), key=len, reverse=True)
_TOKEN = re.compile(
    rf"(?! )(?:(?P<who>{NAMES})|(?P<what>(?:[{WHAT}], (?=[{WHAT}](?:,| and| or)))*+{CHARGES})"
    r"|(?P<line>\n\s*)|(?P<stop>[。;!?]|(?<!\b[a-z])(?<!\brs)\.(?!\w))|(?P<number>\d+)"
    rf"|(?P<rest>{words('rest')})|(?P<same>{words('same')})|(?P<group>{GROUP})"
    rf"|(?:{'|'.join(map(re.escape, _PHRASES))}){EDGE}|'s|[a-z]+|.)"
)
_CLAUSE_OPENERS = {*",:()|—–", "but", "so", "because", "and", "stop", "line"}
_REACH = 60


class Token(NamedTuple):
    text: str
    word: str  # the text, or for a mark its kind
    kind: str  # the name of its group in `_TOKEN`, a cue's kind, or else empty
    clause: int  # the index of the token that opens it, as for the sentence and the line
    sentence: int
    line: int


def tokenise(outline: Outline) -> list[Token]:
    """The tokens, between two line breaks."""
    tokens, clause, sentence, line = [], 0, 0, 0
    for index, match in enumerate(_TOKEN.finditer(f"\n{outline.text.replace(TAG, ':')}\n")):
        kind = match.lastgroup or CUES.get(match[0], "")
        word = f"<{kind}>" if kind in ("who", "what", "line", "number") else match[0]
        clause = index if (kind or word) in _CLAUSE_OPENERS else clause
        sentence = index if kind in ("stop", "line") else sentence
        line = index if kind == "line" else line
        tokens.append(Token(match[0], word, kind, clause, sentence, line))
    return tokens


def kinds(tokens: Sequence[Token]) -> list[str]:
    return [t.kind for t in tokens if t.kind not in ("", "plain", "number", "stop", "line")]


class Context:
    def __init__(self, tokens: list[Token], index: int):
        """The tokens on either side of the one at `index`, nearest first."""
        self.token = tokens[index]
        self.before = tokens[max(0, index - _REACH) : index][::-1]
        self.after = tokens[index + 1 : index + _REACH]
        self.cues = kinds(self.within("clause", self.before + self.after))

    def within(self, unit: str, tokens: list[Token]) -> list[Token]:
        """Those that share this token's clause, sentence or line."""
        start = getattr(self.token, unit)
        return [token for token in tokens if getattr(token, unit) == start]


class Stances:
    def __init__(self, outline: Outline, tokens: list[Token], upheld: set[int]):
        self._outline, self._tokens, self._upheld = outline, tokens, upheld
        self._last = {c: i for i, token in enumerate(tokens) for c in outline.charges(token.text)}
        before_last = range(max(self._last.values(), default=0))
        self._summary = max((i for i in before_last if tokens[i].kind == "sums"), default=0)
        self._has_listed = bool(self._last.keys() & outline.catalogue.names)
        self._above = {0: 0}  # for each line, the end of the last line that is no list item
        for start, end in pairwise(i for i, token in enumerate(tokens) if token.kind == "line"):
            self._above[end] = self._above[start] if tokens[start + 1].text == "•" else end

    def features(self, index: int, charge: str) -> list[str]:
        """What tells whether a mention gives its charge, or only discusses it."""
        around = Context(self._tokens, index)
        before, after = (kinds(around.within("clause", s)) for s in (around.before, around.after))
        traits = list(self._traits(around, index, charge))
        found = traits + [f"{trait} after {before[:1]}" for trait in traits[:2]]
        found += [f"cues {a} {b}" for a, b in combinations(sorted(set(around.cues)), 2)]
        found += [f"cues {before[:2]}", f"cues {before[:1]} {after[:1]}", f"cues then {after[:2]}"]
        for side, near in ("before", around.before), ("after", around.after):
            clause, sentence = around.within("clause", near), around.within("sentence", near)
            for count in 1, 2, 3:
                found.append(f"next {side} {' '.join(t.word for t in near[:count])}")
                found.append(f"shape {side} {' '.join(t.kind or t.word for t in near[:count])}")
            found += [f"word {side} {token.word}" for token in clause[:10]]
            found += [f"word {side} {a.word} {b.word}" for a, b in pairwise(clause[:10])]
            found += [f"cue {side} {kind}" for kind in kinds(clause)]
            found += [f"cue near {side} {kind}" for kind in kinds(sentence[len(clause) :][:8])]
            found += [f"cue far {side} {kind}" for kind in kinds(sentence[len(clause) :])]
        opening = self._tokens[around.token.sentence : min(index, around.token.sentence + 6)]
        if ":" in (texts := [token.text for token in opening]):  # as in "Rejected: robbery"
            found += [f"cue label {kind}" for kind in kinds(opening[: texts.index(":")])]
        if index - around.token.line < 4:
            end = self._above[around.token.line]
            found += [f"cue above {kind}" for kind in kinds(self._tokens[max(0, end - 8) : end])]
        return list(dict.fromkeys(found))

    def _traits(self, around: Context, index: int, charge: str) -> Iterator[str]:
        spelling = self._outline.spelled(around.token.text[-1])
        people = "named" if any(self._outline.defendants.names) else "unnamed"
        is_listed, last = charge in self._outline.catalogue.names, self._last[charge]
        is_reference = around.token.kind == "same"
        yield around.token.word if is_reference else f"{spelling.isascii()} {'罪' in spelling}"
        yield f"listed {people}" if is_listed else f"off-list {people} {self._has_listed}"
        yield f"one of {min(len(self._last), 3)}"
        yield f"last {index >= last} {last in self._upheld} {index < self._summary < last}"
        if self._outline.in_bold:
            yield f"bold {charge in self._outline.in_bold} {people}"
        if not is_reference and len(around.token.text) > 1:
            yield "in a choice" if re.search(" or |或", around.token.text) else "in a list"
        if self._summary:
            yield f"in the summary {index > self._summary} {last > self._summary}"
        for count, later in enumerate(around.within("line", around.after)):
            if later.kind == "who" or set(self._outline.charges(later.text)) - {charge}:
                yield from (f"then {later.kind} after {k}" for k in kinds(around.after[:count]))
                break
