"""Labels that several models agree are wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.cases import Example, Prediction
from harness.scoring.verdicts import judge_all

Charges = frozenset[str]
Answers = Mapping[str, Prediction]
"""One run's predictions, by case id."""


@dataclass(frozen=True)
class Suspect:
    example: Example
    defendant: str
    suggested: tuple[str, ...]
    doubt: float
    """The models' mean confidence in the suggestion, less that in the label."""
    agreeing: tuple[str, ...]
    """The models that give the suggestion."""
    asked: int


def find_suspects(
    examples: Sequence[Example], models: Mapping[str, Sequence[Answers]]
) -> list[Suspect]:
    """Every label that two or more models would replace alike, the most doubtful first.

    A model has one vote, which its runs share.
    """
    voters = {model: [_Voter(examples, run) for run in runs] for model, runs in models.items()}
    found = (_suspect(example, name, voters) for example in examples for name in example.charges)
    return sorted(filter(None, found), key=lambda suspect: -suspect.doubt)


class _Voter:
    """A run that gives no confidence is as sure as it is accurate."""

    def __init__(self, examples: Sequence[Example], answers: Answers) -> None:
        self.answers = answers
        verdicts = judge_all((e for e in examples if e.case.id in answers), answers.values())
        right = [one.kind == "right" for case in verdicts for one in case.defendants]
        self._accuracy = fmean(right) if right else 0.0

    def ballot(self, case_id: str, name: str) -> tuple[Charges, float]:
        """No charges where it failed, or went off the list."""
        prediction = self.answers[case_id]
        if prediction.outcome != "answered" or prediction.off_list.get(name):
            return frozenset(), 0.0
        return frozenset(prediction.charges[name]), prediction.confidence.get(name, self._accuracy)


def _suspect(example: Example, name: str, voters: Mapping[str, list[_Voter]]) -> Suspect | None:
    support: dict[Charges, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    asked = 0
    for model, runs in voters.items():
        answering = [run for run in runs if example.case.id in run.answers]
        if answering:
            asked += 1
        for run in answering:
            charges, confidence = run.ballot(example.case.id, name)
            support[charges][model] += confidence / len(answering)
    for_label = sum(support.pop(frozenset(example.charges[name]), {}).values())
    shared = [charges for charges, backers in support.items() if charges and len(backers) > 1]
    if not shared:
        return None
    best = max(shared, key=lambda charges: sum(support[charges].values()))
    doubt = (sum(support[best].values()) - for_label) / asked
    return Suspect(example, name, tuple(sorted(best)), round(doubt, 3), tuple(support[best]), asked)
