"""Guess what prose gives each defendant, with two linear models that `aligner_training` fits.

One weighs whether a mention gives its charge, and the other whom it is said of.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from harness.alignment.features import Context, Stances, tokenise
from harness.alignment.findings import NOBODY, Owner
from harness.alignment.outline import Outline
from harness.alignment.owners import Choice, Owners
from harness.alignment.vocabulary import packaged_lines
from harness.cases import UNNAMED

LIKELY = 0.5
FAINT = 0.2  # a defendant with no likely charge gets the most probable, if it reaches this


def guess(outline: Outline, least: float) -> dict[Owner, list[str]]:
    """A charge is as probable as its best mention, so a model that loops gains nothing."""
    beliefs: dict[Owner, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for charge, features, choices in statements(outline):
        gives, _ = _softmax([_score("gives", features), 0])
        chances = _softmax([_score("owner", choice.features) for choice in choices])
        shares: dict[Owner, float] = defaultdict(float)
        for choice, chance in zip(choices, chances, strict=True):
            for owner in choice.names if chance > 0.01 else ():  # spares a long list of names
                shares[owner] += chance
        for owner, share in shares.items():
            beliefs[owner][charge] = max(beliefs[owner][charge], gives * share)
    bars = {o: max(least, min(LIKELY, 0.9 * max(beliefs[o].values()))) for o in beliefs}
    bars[NOBODY] = LIKELY
    return {o: [c for c, belief in beliefs[o].items() if belief >= bars[o]] for o in beliefs}


def statements(outline: Outline) -> Iterator[tuple[str, list[str], list[Choice]]]:
    """Each mention's charge, its features, and whom it may be said of."""
    tokens = tokenise(outline)
    mentions = {i: Context(tokens, i) for i, t in enumerate(tokens) if t.kind in ("what", "same")}
    upheld = {i for i, c in mentions.items() if not {"not", "fails", "unlike"} & set(c.cues)}
    distinct = {charge for i in upheld for charge in outline.charges(tokens[i].text)}
    stances, is_unnamed = Stances(outline, tokens, upheld), outline.defendants.names == (UNNAMED,)
    owners = Owners(outline, tokens, is_single=len(distinct) == 1 and len(tokens) > 40)
    standing: list[str] = []  # what "the same offence" points back to
    for index, around in mentions.items():
        is_latter = tokens[index].text in ("the latter", "后者")
        charges = outline.charges(tokens[index].text) or standing[-1 if is_latter else 0 :]
        standing = charges[-3:] if index in upheld else standing
        choices = [Choice([UNNAMED], [])] if is_unnamed else owners.choices(index)
        near = around.within("sentence", around.before + around.after)
        is_paired = len(charges) > 1 and any(token.kind == "respectively" for token in near)
        for position, charge in enumerate(charges if is_paired else dict.fromkeys(charges)):
            own = [_paired(c, position, len(charges)) for c in choices] if is_paired else choices
            yield charge, stances.features(index, charge), own


def _paired(choice: Choice, position: int, count: int) -> Choice:
    if choice.in_order and len(choice.names) == count:
        return choice._replace(names=[choice.names[position]])
    return choice._replace(names=[NOBODY]) if len(choice.names) > 1 else choice


@cache
def _weights() -> dict[tuple[str, str], float]:
    rows = (line.split("\t") for line in packaged_lines("weights.tsv"))
    return {(model, feature): float(weight) for model, weight, feature in rows}


def _score(model: str, features: list[str]) -> float:
    return sum(_weights().get((model, feature), 0) for feature in features)


def _softmax(scores: list[float]) -> list[float]:
    odds = [math.exp(score - max(scores)) for score in scores]
    return [odd / sum(odds) for odd in odds]
