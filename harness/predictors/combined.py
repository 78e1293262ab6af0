"""Predictors made of others: an ensemble's vote, and a cascade."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from harness.backends.money import Price
from harness.cases import Case, Prediction
from harness.errors import InputError
from harness.predictors.protocol import Label, Predictor
from harness.strategies.driver.answer import Answer, merged
from harness.strategies.driver.estimates import Estimate
from harness.strategies.driver.voting import vote

NO_CONFIDENCE = (
    "{} gives no confidence, so --below cannot pick out its doubtful cases. An LLM gives one with "
    '--samples or --decode rank, a file under "confidence", and an older model once retrained.'
)


class _Combined(Predictor):
    kind: str
    own_variants: tuple[str, ...] = ()

    def __init__(self, members: Sequence[Predictor]) -> None:
        self._members = members

    @property
    def label(self) -> Label:
        labels = [member.label for member in self._members]
        shown = next((label for label in labels if label.strategy), Label("", self.kind))
        variants = [variant for label in labels for variant in label.variants]
        return replace(
            shown,
            model=f"{self.kind}({', '.join(label.model for label in labels)})",
            variants=tuple(dict.fromkeys([*variants, *self.own_variants])),
            served=", ".join(label.served for label in labels if label.served),
        )

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"members": [{**asdict(m.label), **m.identity} for m in self._members]}

    @property
    def details(self) -> Mapping[str, Any]:
        return {"members": [member.details for member in self._members]}

    @property
    def prices(self) -> Mapping[str, Price]:
        return {spec: price for member in self._members for spec, price in member.prices.items()}


class Ensemble(_Combined):
    kind = "ensemble"
    gives_confidence = True

    def __init__(self, members: Sequence[Predictor], multi_label: bool) -> None:
        super().__init__(members)
        self._multi_label = multi_label

    def predict(self, cases: Sequence[Case]) -> Iterable[Answer]:
        columns = [member.predict(cases) for member in self._members]
        for case, *answers in zip(cases, *columns, strict=True):
            voters = [answer.prediction for answer in answers]
            yield merged(vote(case, voters, self._multi_label), answers)

    def estimate(self, cases: Sequence[Case]) -> list[Estimate]:
        return [estimate for member in self._members for estimate in member.estimate(cases)]


class Cascade(_Combined):
    kind = "cascade"

    def __init__(self, first: Predictor, second: Predictor, below: float) -> None:
        super().__init__([first, second])
        self._below = below
        self.own_variants = (f"below-{below:g}",)
        if not first.gives_confidence:
            raise InputError(NO_CONFIDENCE.format(first.label.model))

    def predict(self, cases: Sequence[Case]) -> Iterable[Answer]:
        answers, doubtful = self._first_pass(cases)
        again = self._members[1].predict([cases[row] for row in doubtful]) if doubtful else ()
        for row, second in zip(doubtful, again, strict=True):
            both = merged(second.prediction, [answers[row], second])
            answers[row] = replace(both, reply=second.reply, events=both.events | {"escalated"})
        return answers

    def estimate(self, cases: Sequence[Case]) -> list[Estimate]:
        first, second = self._members
        estimates = first.estimate(cases)
        if any(estimate.stored < estimate.requests for estimate in estimates):
            caveat = "Every case is counted as escalated, as the first model has not answered yet."
            later = second.estimate(cases)
            return estimates + [replace(e, estimated=(*e.estimated, caveat)) for e in later]
        _, doubtful = self._first_pass(cases)
        return estimates + (second.estimate([cases[row] for row in doubtful]) if doubtful else [])

    def _first_pass(self, cases: Sequence[Case]) -> tuple[list[Answer], list[int]]:
        answers = list(self._members[0].predict(cases))
        if not any(answer.prediction.confidence for answer in answers):
            raise InputError(NO_CONFIDENCE.format(self._members[0].label.model))
        for prediction in (answer.prediction for answer in answers):
            if not all(0 <= sure <= 1 for sure in prediction.confidence.values()):
                raise InputError(f"Case {prediction.id}: a confidence must lie between 0 and 1.")
        sureness = (case_confidence(answer.prediction) for answer in answers)
        return answers, [row for row, sure in enumerate(sureness) if sure < self._below]


def case_confidence(prediction: Prediction) -> float:
    """The chance that every defendant is right, were they independent."""
    return math.prod(prediction.confidence.get(name, 0.0) for name in prediction.charges)
