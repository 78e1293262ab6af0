"""`--perturb shuffle`: the same case with its defendants in another order and under each other's
names, so that neither order nor name can give a charge away."""

import random
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from harness.cases import Case, Example, Prediction, Span
from harness.mentions import find_mentions

T = TypeVar("T")


@dataclass(frozen=True)
class _Renaming:
    names: dict[str, str]
    before: list[int]
    after: list[int]
    """Offsets of the start and end of each mention, in the one text and in the other."""

    def inverse(self) -> "_Renaming":
        return _Renaming({new: old for old, new in self.names.items()}, self.after, self.before)

    def offset(self, offset: int) -> int:
        row = bisect_right(self.before, offset) - 1
        moved = self.after[row] + offset - self.before[row]
        return min([moved, *self.after[row + 1 : row + 2]])

    def keys(self, values: Mapping[str, T]) -> dict[str, T]:
        old_names = self.inverse().names
        return {name: values[old_names[name]] for name in self.names if old_names[name] in values}

    def spans(self, spans: Mapping[str, tuple[Span, ...]]) -> dict[str, tuple[Span, ...]]:
        return {
            name: tuple(Span(self.offset(s.start), self.offset(s.end), s.label) for s in found)
            for name, found in self.keys(spans).items()
        }

    def prediction(self, prediction: Prediction) -> Prediction:
        return replace(
            prediction,
            charges={new: prediction.charges[old] for old, new in self.names.items()},
            off_list=self.keys(prediction.off_list),
            evidence=self.spans(prediction.evidence),
            rules=self.keys(prediction.rules),
            confidence=self.keys(prediction.confidence),
        )


class Shuffle:
    def __init__(self, example: Example, seed: int) -> None:
        case = example.case
        mentions = find_mentions(case)
        # Whom the facts never name, they may call something else, which could not be swapped.
        named = sorted({mention.label for mention in mentions})
        order = random.Random(f"{seed} {case.id}").sample(named, len(named))
        swaps = {name: name for name in case.defendants} | dict(zip(named, order, strict=True))
        renaming = _Renaming(swaps, [0], [0])
        pieces = []
        for mention in mentions:
            between, name = (
                case.facts[renaming.before[-1] : mention.start],
                renaming.names[mention.label],
            )
            pieces += [between, name]
            start = renaming.after[-1] + len(between)
            renaming.before.extend([mention.start, mention.end])
            renaming.after.extend([start, start + len(name)])
        facts = "".join(pieces) + case.facts[renaming.before[-1] :]
        sentences = tuple((renaming.offset(a), renaming.offset(b)) for a, b in case.sentences)
        self.names = swaps
        """The name under which each defendant is shown."""
        self._renaming = renaming
        self.example = replace(
            example,
            case=Case(case.id, facts, case.defendants, sentences),
            charges=renaming.keys(example.charges),
            elements=renaming.spans(example.elements),
        )

    def apply(self, prediction: Prediction) -> Prediction:
        """A prediction for the original case, in the terms of the shuffled one."""
        return self._renaming.prediction(prediction)

    def restore(self, prediction: Prediction) -> Prediction:
        """A prediction for the shuffled case, in the terms of the original."""
        return self._renaming.inverse().prediction(prediction)
