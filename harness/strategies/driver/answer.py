"""What any predictor gives for one case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from harness.backends.asking import Exchange
from harness.cases import Case, Prediction, Way
from harness.datasets.predictions import check_evidence
from harness.errors import InputError, did_you_mean

Event = Literal["shortened", "replaced", "rejected", "placeholder", "escalated"]


@dataclass(frozen=True, slots=True)
class Answer:
    prediction: Prediction
    reply: str | None = None
    """The one text that the prediction was read from, if there is one."""
    exchanges: tuple[Exchange, ...] = ()
    abandoned: tuple[Exchange, ...] = ()
    """What was sent on the way to a prompt that was short enough and passed the filter."""
    demonstrations: tuple[str, ...] = ()
    """Ids in the training split."""
    candidates: tuple[str, ...] = ()
    """The shortlist, if there was one."""
    events: frozenset[Event] = frozenset()
    seconds: float = 0.0
    """Time spent other than on exchanges."""

    @property
    def sent(self) -> tuple[Exchange, ...]:
        return self.abandoned + self.exchanges


def merged(prediction: Prediction, answers: list[Answer]) -> Answer:
    """One prediction, with all that the answers behind it cost."""
    return Answer(
        prediction,
        None,
        tuple(exchange for answer in answers for exchange in answer.exchanges),
        tuple(exchange for answer in answers for exchange in answer.abandoned),
        tuple(dict.fromkeys(shown for answer in answers for shown in answer.demonstrations)),
        tuple(dict.fromkeys(charge for answer in answers for charge in answer.candidates)),
        frozenset().union(*(answer.events for answer in answers)),
        sum(answer.seconds for answer in answers),
    )


def least_exact(predictions: Sequence[Prediction]) -> Way | None:
    """How a prediction that rests on these was read."""
    ways = {prediction.read for prediction in predictions}
    if "guessed" in ways:
        return "guessed"
    return "restated" if "restated" in ways else None


def typed_prediction(case: Case, returned: object, author: str) -> Prediction:
    """What a user's function returned in place of a reply's text, with charges as typed."""
    prediction = returned if isinstance(returned, Prediction) else Prediction(case.id, {})
    given = returned.charges if isinstance(returned, Prediction) else returned
    if isinstance(given, list | tuple | set) and len(case.defendants) == 1:
        given = {case.defendants[0]: given}
    if not isinstance(given, Mapping) or not all(map(_are_charges, given.values())):
        raise InputError(
            f"{author} returned {repr(returned)[:60]} for case {case.id}. Return a reply's "
            "text, or a dict from each defendant's name to charges."
        )
    for stranger in given.keys() - set(case.defendants):
        hint = did_you_mean(str(stranger), case.defendants)
        raise InputError(f'{author}: case {case.id} has no defendant "{stranger}".{hint}')
    values = {defendant: given.get(defendant) or () for defendant in case.defendants}
    charges = {d: (v,) if isinstance(v, str) else tuple(map(str, v)) for d, v in values.items()}
    fields = asdict(replace(prediction, id=case.id, charges=charges))
    try:
        prediction = _prediction_checker().validate_python(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{author}: the {fault['loc'][0]} of case {case.id} is wrong. {fault['msg']}."
        ) from None
    check_evidence(prediction, case)
    return prediction


@cache
def _prediction_checker() -> TypeAdapter[Prediction]:
    return TypeAdapter(Prediction)


def _are_charges(value: object) -> bool:
    if isinstance(value, list | tuple | set | frozenset):
        return all(isinstance(item, str) for item in value)
    return value is None or isinstance(value, str)


def resolve_charges(resolve: Callable[[str], str | None], typed: Prediction) -> Prediction:
    """Spell each charge as the dataset does, and move those that it lacks to `off_list`."""
    charges, off_list = {}, dict(typed.off_list)
    for name, given in typed.charges.items():
        listed = {charge: resolve(charge) for charge in given}
        charges[name] = tuple(dict.fromkeys(filter(None, listed.values())))
        if strays := tuple(charge for charge, found in listed.items() if not found):
            off_list[name] = (*off_list.get(name, ()), *strays)
    unassigned = tuple(resolve(charge) or charge for charge in typed.unassigned)
    return replace(typed, charges=charges, off_list=off_list, unassigned=unassigned)
