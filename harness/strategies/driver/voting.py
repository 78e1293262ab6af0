"""Each defendant's majority, among one model's samples or among several models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from harness.cases import Case, Prediction
from harness.strategies.driver.answer import least_exact

Ballot = tuple[str, ...]
"""The charges that one voter gives one defendant, listed or not. An empty one abstains."""


def vote(case: Case, voters: Sequence[Prediction], multi_label: bool) -> Prediction:
    """A tie goes to the surer voters, then to the earlier. The vote's share is the confidence."""
    answered = [voter for voter in voters if voter.outcome == "answered"]
    if not answered:
        return Prediction.empty(case, voters[0].outcome)
    charges, off_list, confidence, scores = {}, {}, {}, {}
    for name in case.defendants:
        ballots = _ballots(answered, name)
        sureness = [voter.confidence.get(name, 0.0) for voter in answered]
        won = _winner(ballots, sureness, multi_label)
        strays = {charge for voter in answered for charge in voter.off_list.get(name, ())}
        charges[name] = tuple(charge for charge in won if charge not in strays)
        if beyond := tuple(charge for charge in won if charge in strays):
            off_list[name] = beyond
        confidence[name] = round(_backers(ballots, won, multi_label) / len(voters), 3)
        counts = Counter(charge for ballot in ballots for charge in ballot if charge not in strays)
        scores[name] = {charge: count / len(voters) for charge, count in counts.items()}
    voted = Prediction(case.id, charges, off_list, confidence=confidence, scores=scores)
    if not (any(charges.values()) or off_list):
        voted = replace(voted, unassigned=answered[0].unassigned)
    return replace(voted, read=least_exact(answered))


def more_wanted(case: Case, voters: Sequence[Prediction], most: int, multi_label: bool) -> int:
    """The fewest further samples that could settle the vote, or 0 once none can change it."""
    left = most - len(voters)
    answered = [voter for voter in voters if voter.outcome == "answered"]
    lead = min(_lead(_ballots(answered, name), multi_label) for name in case.defendants)
    return 0 if lead > left else min(left, (left - lead) // 2 + 1)


def _ballots(voters: Sequence[Prediction], name: str) -> list[Ballot]:
    return [tuple(sorted({*v.charges[name], *v.off_list.get(name, ())})) for v in voters]


def _tally(ballots: list[Ballot], multi_label: bool) -> Counter[Ballot]:
    if multi_label:  # whole sets seldom agree, so each charge is voted on alone
        return Counter((charge,) for ballot in ballots for charge in ballot)
    return Counter(filter(None, ballots))


def _majority(ballots: list[Ballot]) -> Ballot:
    cast = sum(1 for ballot in ballots if ballot)
    return tuple(c for (c,), count in _tally(ballots, True).items() if 2 * count > cast)


def _winner(ballots: list[Ballot], sureness: list[float], multi_label: bool) -> Ballot:
    if multi_label and (majority := _majority(ballots)):
        return majority
    tally = _tally(ballots, multi_label)

    def strength(option: Ballot) -> tuple[int, float]:
        pairs = zip(ballots, sureness, strict=True)
        return tally[option], sum(sure for ballot, sure in pairs if set(option) <= set(ballot))

    return max(tally, key=strength, default=())


def _backers(ballots: list[Ballot], won: Ballot, multi_label: bool) -> int:
    """How many voters agree. With several charges: on the charge that divides them most."""
    tally = _tally(ballots, multi_label)
    if not multi_label:
        return tally[won]
    cast = sum(1 for ballot in ballots if ballot)
    return min((n if charge in won else cast - n for (charge,), n in tally.items()), default=0)


def _lead(ballots: list[Ballot], multi_label: bool) -> int:
    """How many votes it would take to bring the outcome to a tie."""
    counts = sorted(_tally(ballots, multi_label).values(), reverse=True)
    first, second, *_ = [*counts, 0, 0]
    if not multi_label:
        return first - second
    cast = sum(1 for ballot in ballots if ballot)
    closest = min((abs(2 * count - cast) for count in counts), default=0)
    return closest if _majority(ballots) else min(closest, first - second)
