"""The record layouts of the field's datasets, each recognised by its keys."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from harness.cases import ELEMENT_KINDS, UNNAMED, Example
from harness.datasets import columns
from harness.datasets.columns import own_columns
from harness.datasets.records import Record
from harness.datasets.text import quoted, text_key
from harness.errors import did_you_mean

FIELDS = ("id", "facts", "defendant", "charges")
_ANSWER_TAG = re.compile(
    r"[\[【](罪名|刑期|法条|金额|正确答案)[\]】]|(罪名|刑期|法条)\s*[:：]|<eoa>"
)


@dataclass(frozen=True, slots=True)
class Defendant:
    name: str
    charges: tuple[str, ...] = ()
    pieces: tuple[tuple[str, str], ...] = ()
    """The kind and the text of each piece of a crime element."""
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Entry:
    """What one record says about its case, before any check."""

    facts: str
    defendants: list[Defendant]
    sentences: tuple[str, ...] = ()
    sentence_charges: tuple[tuple[str, ...], ...] = ()
    note: str = ""
    is_case: bool = True
    """False for a record of another task, which is left out."""


def layout_of(record: Record) -> Callable[[Record], Entry]:
    labels = record.get("labels")
    if isinstance(labels, list) and labels and isinstance(labels[0], dict):
        return mud
    if isinstance(record.get("defendants"), list):
        return cmdl if record.has("outcomes") else native
    if isinstance(record.get("criminals_info"), dict):
        return multiljp
    if isinstance(meta := record.get("meta"), dict) and meta.keys() & {"accusation", "criminals"}:
        return cail2018
    if isinstance(record.get("facts"), list):
        return aci
    if record.has("instruction") and record.has("question"):
        return lawbench
    if record.has("q") and not record.has("facts"):
        return lecard
    return row if record.has("defendant") else native


def row(record: Record) -> Entry:
    """One defendant of a case, as a table has it."""
    own = own_columns(record, FIELDS)
    defendant = Defendant(record.text("defendant"), record.texts("charges"), columns=own)
    return Entry(record.text("facts"), [defendant])


def native(record: Record) -> Entry:
    defendants = [
        _native_defendant(record.as_record(item, "defendants"))
        if isinstance(item, dict)
        else Defendant(record.as_text(item, "defendants"))
        for item in record.get("defendants") or [UNNAMED]
    ]
    if record.get("charges") and not any(defendant.charges for defendant in defendants):
        if len(defendants) > 1:
            raise record.error(
                'the "charges" are tied to nobody. Give each defendant their own: '
                '{"name": "Liu", "charges": ["robbery"]}.'
            )
        defendants = [replace(defendants[0], charges=record.texts("charges"))]
    marked = isinstance(record.get("sentences"), list)  # a table's column of that name is prose
    sentences = record.children("sentences") if marked else []
    labelled = any(sentence.has("charges") for sentence in sentences)
    if of_case := own_columns(record, (*FIELDS, "sentences") if marked else FIELDS):
        defendants = [replace(one, columns={**of_case, **one.columns}) for one in defendants]
    return Entry(
        record.text("facts"),
        defendants,
        tuple(sentence.text("text") for sentence in sentences),
        tuple(sentence.texts("charges") for sentence in sentences if labelled),
    )


def _native_defendant(record: Record) -> Defendant:
    elements = record.child("elements")
    for kind in elements.fields:
        if text_key(kind) not in ELEMENT_KINDS:
            raise record.error(f"unknown element {quoted(kind)}. Use {', '.join(ELEMENT_KINDS)}.")
    pieces = tuple((kind, text) for kind in ELEMENT_KINDS for text in elements.texts(kind))
    own = own_columns(record, ("name", "charges", "elements"))
    return Defendant(record.text("name"), record.texts("charges"), pieces, own)


def native_record(example: Example) -> dict[str, Any]:
    """The example as `native` reads it."""
    case = example.case
    record: dict[str, Any] = {"id": case.id, "facts": case.facts, "defendants": []}
    for name in case.defendants:
        defendant: dict[str, Any] = {"name": name, "charges": example.charges.get(name, ())}
        for span in example.elements.get(name, ()):
            pieces = defendant.setdefault("elements", {}).setdefault(span.label, [])
            pieces.append(case.facts[span.start : span.end])
        if own := example.columns.get(name):
            defendant[columns.KEY] = own
        record["defendants"].append(defendant)
    if case.sentences:
        record["sentences"] = [{"text": case.facts[start:end]} for start, end in case.sentences]
        for sentence, charges in zip(record["sentences"], example.sentence_charges, strict=False):
            sentence["charges"] = charges
    return record


def mud(record: Record) -> Entry:
    """`object` is never read: it is the charge's category, so it gives the answer away."""
    defendants = []
    for label in record.children("labels"):
        pieces = []
        for entry in label.children("sub+ob"):
            objective = entry.child("objective")
            texts = entry.text("subjective"), objective.text("act"), objective.text("res")
            for kind, text in zip(ELEMENT_KINDS, texts, strict=True):
                stripped = map(str.strip, text.split("///"))
                pieces += [(kind, piece) for piece in stripped if piece not in ("", "无")]
        defendants.append(Defendant(label.text("subject"), label.texts("charges"), tuple(pieces)))
    return Entry(record.text("facts"), defendants)


def aci(record: Record) -> Entry:
    sentences = tuple(record.as_text(sentence, "text") for sentence in record.get("facts"))
    labels = record.get("sent_labels") or []
    if not isinstance(labels, list) or len(labels) not in (0, len(sentences)):
        raise record.error('"sent_labels" needs one list of charges for each sentence.')
    return Entry(
        " ".join(sentences).strip(),
        [Defendant(UNNAMED, record.texts("doc_labels") or record.texts("charges"))],
        sentences,
        tuple(record.as_texts(charges, "sent_labels") for charges in labels),
    )


def lawbench(record: Record) -> Entry:
    """An answer is a plain list of charges, or has tagged parts, of which 罪名 alone is read."""
    answer = record.text("answer")
    tags = list(_ANSWER_TAG.finditer(answer))
    ends = [*(tag.start() for tag in tags), len(answer)]
    texts = [answer[: ends[0]]]
    texts += [
        answer[tag.end() : end] for tag, end in zip(tags, ends[1:], strict=True) if "罪名" in tag[0]
    ]
    charges = record.as_texts(";".join(texts), "answer")
    facts = re.sub(r"\A事实[:：]", "", record.text("question")).strip()
    if tags and not charges:
        note = "Left out the records whose answer is no charge, such as a prison term."
        return Entry(facts, [], note=note, is_case=False)
    return Entry(facts, [Defendant(UNNAMED, charges)])


def lecard(record: Record) -> Entry:
    return Entry(record.text("q"), [Defendant(UNNAMED, record.texts("crime"))])


def cail2018(record: Record) -> Entry:
    meta = record.child("meta")
    # Square brackets may mark the selective parts of a name: [走私、贩卖、运输、制造]毒品.
    charges = tuple(re.sub(r"[\[\]]", "", charge) for charge in meta.texts("accusation"))
    names, note = meta.texts("criminals") or (UNNAMED,), ""
    if len(names) > 1:  # even with one charge, or the prompt would tell how many there are
        names = (UNNAMED,)
        note = "Cases with several criminals do not say who has which charge, and are scored whole."
    return Entry(record.text("facts"), [Defendant(str(names[0]), charges)], note=note)


def cmdl(record: Record) -> Entry:
    names = record.texts("defendants")
    counts = Counter(names)
    charges = charges_by_name(record.children("outcomes"))
    for name, outcomes in Counter(one.text("name") for one in record.children("outcomes")).items():
        if name not in counts:
            raise record.error(
                f'{quoted(name)} has an outcome but is not under "defendants".'
                + (did_you_mean(name, names) or " Add the name there.")
            )
        if outcomes > counts[name]:
            raise record.error(f'{quoted(name)} is listed twice under "outcomes". Keep one.')
    note = ""
    if len(counts) < len(names):
        note = (
            "Defendants of one case who have the same name cannot be told apart, and are scored "
            "as one defendant with all their charges."
        )
    defendants = [Defendant(name, charges.get(name, ())) for name in counts]
    return Entry(record.text("facts"), defendants, note=note)


def charges_by_name(outcomes: Iterable[Record]) -> dict[str, tuple[str, ...]]:
    """From CMDL's or CAIL2024's list of people, each with charges or with a judgment on each."""
    charges: dict[str, tuple[str, ...]] = {}
    for outcome in outcomes:
        found = outcome.texts("charges") or tuple(
            charge
            for judgment in outcome.children("judgment")
            for charge in judgment.texts("standard_accusation") or judgment.texts("charges")
        )
        name = outcome.text("name")
        charges[name] = tuple(dict.fromkeys((*charges.get(name, ()), *found)))
    return charges


def multiljp(record: Record) -> Entry:
    """`interpretation` is never read: it is the verdict."""
    defendants = [
        Defendant(record.as_text(name, "name"), record.as_record(info, name).texts("charges"))
        for name, info in record.get("criminals_info").items()
    ]
    return Entry(record.text("facts"), defendants)
