"""Hold each prediction against its gold labels. Every score is counted from these verdicts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from harness.cases import Example, Outcome, Prediction

Kind = Literal["right", "wrong_charge", "wrong_defendant", "off_list", "unanswered", "cut_off"]


@dataclass(frozen=True, slots=True)
class DefendantVerdict:
    name: str
    gold: tuple[str, ...]
    predicted: tuple[str, ...]
    """Listed charges only. Like `gold`, sorted and without repeats."""
    kind: Kind


@dataclass(frozen=True, slots=True)
class CaseVerdict:
    example: Example
    outcome: Outcome
    defendants: tuple[DefendantVerdict, ...]
    charges_found: bool
    """Whether the case's charges were all named, and no others, whoever got them."""

    @property
    def is_right(self) -> bool:
        return all(defendant.kind == "right" for defendant in self.defendants)


def judge_all(examples: Iterable[Example], predictions: Iterable[Prediction]) -> list[CaseVerdict]:
    """Verdicts on the labelled examples, in an order that no file's order can change."""
    by_id = {prediction.id: prediction for prediction in predictions}
    labelled = [example for example in examples if example.charges]
    # Facts come first because some layouts number their cases by position.
    labelled.sort(key=lambda example: (example.case.facts, example.case.id))
    return [judge(example, by_id[example.case.id]) for example in labelled]


def judge(example: Example, prediction: Prediction) -> CaseVerdict:
    answered = prediction.outcome == "answered"
    if not answered:
        prediction = Prediction.empty(example.case, prediction.outcome)
    case_gold = set().union(*example.charges.values())
    case_predicted = set(prediction.unassigned).union(*prediction.charges.values())
    defendants = tuple(
        DefendantVerdict(
            name,
            tuple(sorted(set(gold))),
            tuple(sorted(set(prediction.charges.get(name, ())))),
            _kind(name, example, prediction, case_gold),
        )
        for name, gold in example.charges.items()
    )
    found = answered and case_predicted == case_gold and not any(prediction.off_list.values())
    return CaseVerdict(example, prediction.outcome, defendants, found)


def _kind(name: str, example: Example, prediction: Prediction, case_gold: set[str]) -> Kind:
    if prediction.outcome != "answered":
        return "cut_off" if prediction.outcome == "cut_off" else "unanswered"
    if prediction.off_list.get(name):
        return "off_list"
    gold, predicted = set(example.charges[name]), set(prediction.charges.get(name, ()))
    if predicted == gold:
        return "right"
    if not predicted:
        return "unanswered"
    extra = predicted - gold
    return "wrong_defendant" if extra and extra <= case_gold else "wrong_charge"


def subsets(verdicts: Sequence[CaseVerdict]) -> dict[str, Sequence[CaseVerdict]]:
    """`all`, and where cases have several defendants, whichever of `easy` and `hard` has any."""
    found = {"all": verdicts}
    if any(len(verdict.defendants) > 1 for verdict in verdicts):
        found["easy"] = [verdict for verdict in verdicts if not verdict.example.is_hard]
        found["hard"] = [verdict for verdict in verdicts if verdict.example.is_hard]
    return {name: cases for name, cases in found.items() if cases}


def by_column(verdicts: Sequence[CaseVerdict], column: str) -> dict[str, Sequence[CaseVerdict]]:
    """A subset `COLUMN=VALUE` for each value. A case whose rows differ has all their values."""
    found: dict[str, list[CaseVerdict]] = {}
    for verdict in verdicts:
        values = {row.get(column, "") for row in verdict.example.columns.values()} - {""}
        found.setdefault(f"{column}={'; '.join(sorted(values))}", []).append(verdict)
    return dict(sorted(found.items()))
