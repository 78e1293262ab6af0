"""The lines of `predictions.jsonl`, and files of answers made elsewhere."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from harness.cases import UNNAMED, Case, Charge, Outcome, Prediction
from harness.datasets.charge_cells import ChargeParter
from harness.datasets.charges import listed_names
from harness.datasets.formats import keyed_by_id, read_records
from harness.datasets.layouts import charges_by_name
from harness.datasets.limits import REPLY_CHARACTERS, check_limit
from harness.datasets.records import Record, has_field
from harness.datasets.text import name_key, quoted, some_of
from harness.errors import InputError, did_you_mean

_PREDICTION = TypeAdapter(Prediction)
_PER_DEFENDANT = ("charges", "off_list", "evidence", "rules", "confidence")
_HEADER = (("id",), ("charges", "reply", "prediction"))


@dataclass(frozen=True, slots=True)
class RawReply:
    """A model's text for one case, not yet aligned."""

    id: str
    text: str
    outcome: Outcome = "answered"


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    """One line of `predictions.jsonl`. Optional keys appear only where they are set."""

    def shaped(values: Mapping[str, Any]) -> Any:
        return values[UNNAMED] if values.keys() == {UNNAMED} else dict(values)

    record = {
        "id": prediction.id,
        "charges": shaped({name: list(charges) for name, charges in prediction.charges.items()}),
    }
    if prediction.off_list:
        record["off_list"] = shaped({name: list(off) for name, off in prediction.off_list.items()})
    if prediction.unassigned:
        record["unassigned"] = list(prediction.unassigned)
    if prediction.outcome != "answered":
        record["outcome"] = prediction.outcome
    if prediction.evidence:
        record["evidence"] = shaped(
            {
                name: [[span.start, span.end, span.label] for span in spans]
                for name, spans in prediction.evidence.items()
            }
        )
    if prediction.rules:
        record["rules"] = shaped(prediction.rules)
    if prediction.confidence:
        record["confidence"] = shaped(prediction.confidence)
    if prediction.read:
        record["read"] = prediction.read
    return record


def parse_prediction(record: Mapping[str, Any]) -> Prediction:
    """The inverse of `prediction_record`."""
    fields = dict(record)
    for key in _PER_DEFENDANT:
        if key in fields and not isinstance(fields[key], dict):
            fields[key] = {UNNAMED: fields[key]}
    try:
        if "evidence" in fields:
            fields["evidence"] = {
                name: [{"start": start, "end": end, "label": label} for start, end, label in spans]
                for name, spans in fields["evidence"].items()
            }
        return _PREDICTION.validate_python(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f'under "{fault["loc"][0]}": {fault["msg"]}.') from None
    except (TypeError, ValueError):
        raise InputError('under "evidence": each span must be [start, end, label].') from None


def read_answers(
    path: str | Path,
    cases: Sequence[Case],
    unscored: Container[str] = (),
    charges: Sequence[Charge] = (),
) -> list[Prediction | RawReply]:
    """Exactly one answer for each case, in the cases' order. Charges stay as they were typed.

    Answers to the `unscored` ids are passed over. The dataset's `charges` tell a name that holds a
    comma from several names.
    """
    by_id = {case.id: case for case in cases}
    records: dict[str, list[Record]] = {}
    for record in map(_renamed, read_records(Path(path), _HEADER, _keyed_answers)):
        if not (case_id := record.id()):
            raise record.error('no value under "id". Each answer needs the id of its case.')
        records.setdefault(case_id, []).append(record)
    unknown = [case_id for case_id in records if case_id not in by_id and case_id not in unscored]
    missing = [case_id for case_id in by_id if case_id not in records]
    if unknown:
        also = f" No answer has the id {some_of(missing)}." if missing else ""
        raise records[unknown[0]][0].error(
            f"unknown id {some_of(unknown)}.{also} Check the ids, --dataset and --split."
        )
    if missing:
        raise InputError(
            f"{path}: answers are missing for {len(missing):,} of {len(by_id):,} cases: "
            f"{some_of(missing)}. A partial file is not scored. Add them; "
            'an empty "reply" counts as a wrong answer.'
        )
    part = cache(ChargeParter(listed_names(charges)).part)
    return [_answer(records.pop(case.id), case, part) for case in cases]


def _keyed_answers(answers: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Under each id is a record, or just the reply or the charges."""
    return keyed_by_id(
        {
            case_id: answer
            if isinstance(answer, dict) and has_field(tuple(answer))
            else {"prediction": answer}
            for case_id, answer in answers.items()
        }
    )


def _renamed(record: Record) -> Record:
    """Other tools' answers, such as OpenCompass's and CAIL2024's, under our keys."""
    if record.has("charges") and record.has("prediction"):  # one may be the gold label
        keys = [str(record.key(field)) for field in ("charges", "prediction")]
        raise record.error(f"each of {some_of(keys)} could be the answer. Keep one.")
    if record.has("charges") or record.has("reply"):
        return record
    if record.has("prediction"):
        answer = record.get("prediction")
        key = "charges" if isinstance(answer, list | dict) else "reply"
        return Record(record.where, {**record.fields, key: answer})
    for people in ("outcomes", "defendants"):
        if isinstance(record.get(people), list):
            given = charges_by_name(record.children(people))
            charges = {name: list(found) for name, found in given.items()}
            return Record(record.where, {"id": record.get("id"), "charges": charges})
    return record


def _answer(
    records: list[Record], case: Case, part: Callable[[str], list[str]]
) -> Prediction | RawReply:
    first = records[0]
    if first.has("reply") == first.has("charges"):
        raise first.error('an answer needs either "charges" or "reply", and not both.')
    row_per_defendant = not first.has("reply") and all(map(_is_one_defendant, records))
    if len(records) > 1 and not row_per_defendant:
        raise records[1].error(
            f"the id {quoted(case.id)} is repeated from {first.where}. Keep one answer a case."
        )
    outcome: Any = first.text("outcome") or "answered"
    if outcome not in get_args(Outcome):
        raise first.error(
            f"unknown outcome {quoted(outcome)}. Use one of {', '.join(get_args(Outcome))}."
        )
    if first.has("reply"):
        text = first.text("reply")
        check_limit(first.where, len(text), REPLY_CHARACTERS, "characters of reply", "Shorten it.")
        return RawReply(case.id, text, outcome)

    fields: dict[str, Any] = {"id": case.id, "outcome": outcome, "charges": {}}
    fields["unassigned"] = [str(one) for record in records for one in record.texts("unassigned")]
    for record in records:
        for key in _PER_DEFENDANT:
            for name, value in _by_defendant(record, key, case):
                if name in fields.setdefault(key, {}):
                    raise record.error(
                        f"{quoted(name)} is listed twice in case {quoted(case.id)}. "
                        "Give all of a defendant's charges together."
                    )
                if key == "charges":
                    value = [one for text in record.as_texts(value, key) for one in part(str(text))]
                elif key == "off_list":
                    value = list(map(str, record.as_texts(value, key)))
                fields[key][name] = value
    try:
        prediction = parse_prediction(fields)
        check_evidence(prediction, case)
    except InputError as error:
        raise first.error(str(error)) from None
    return replace(
        prediction, charges={name: prediction.charges.get(name, ()) for name in case.defendants}
    )


def check_evidence(prediction: Prediction, case: Case) -> None:
    for spans in prediction.evidence.values():
        for span in spans:
            if not 0 <= span.start <= span.end <= len(case.facts):
                raise InputError(
                    f'under "evidence": [{span.start}, {span.end}] is no passage of the facts of '
                    f"case {quoted(case.id)}. Give a start and an end from 0 to {len(case.facts)}."
                )


def _is_one_defendant(record: Record) -> bool:
    return isinstance(record.get("defendant"), str | int) and bool(record.text("defendant"))


def _by_defendant(record: Record, key: str, case: Case) -> list[tuple[str, Any]]:
    value = record.get(key)
    if isinstance(value, dict):
        pairs = list(value.items())
    elif key != "charges" and value in (None, "", []):
        return []
    elif _is_one_defendant(record):
        pairs = [(record.text("defendant"), value)]
    elif len(case.defendants) == 1:
        pairs = [(case.defendants[0], value)]
    elif not value:
        return []
    else:
        raise record.error(
            f"case {quoted(case.id)} has {len(case.defendants)} defendants, so {quoted(key)} must "
            f"say who gets what: {{{quoted(case.defendants[0])}: [...], ...}}, "
            'or in a table one row each with a "defendant" column.'
        )
    return [(_defendant(record, name, case), item) for name, item in pairs]


def _defendant(record: Record, typed: str, case: Case) -> str:
    if typed in case.defendants:
        return typed
    for name in case.defendants:
        if name_key(name) == name_key(typed):
            return name
    remedy = (
        "It names none, so give its charges as a plain list."
        if case.defendants == (UNNAMED,)
        else f"It has {some_of(case.defendants)}.{did_you_mean(typed, case.defendants)}"
    )
    raise record.error(f"case {quoted(case.id)} has no defendant {quoted(typed)}. {remedy}")
