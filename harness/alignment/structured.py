"""Read answers given as JSON, in any layout, broken or not."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import json_repair

from harness.alignment import vocabulary
from harness.alignment.catalogue import Catalogue
from harness.alignment.defendants import Defendants
from harness.alignment.findings import Findings, Force
from harness.alignment.prose import ProseReader
from harness.alignment.text import normalise, plain, words

_DEEPEST = 20
"""Objects nested deeper than this are read as prose."""
_REPAIR_BUDGET = 3000
"""The most characters of one reply that are repaired, as repair takes more than linear time."""
_MOST_BRACKETS_REPAIRED = 60
_LONGEST_OFF_LIST = 60

_BRACKET_OR_STRING = re.compile(r'[{}\[\]]|"(?:[^"\\\n]|\\.)*+"?')
_OBJECT_START = re.compile(r"""\{\s*+(?:["'“]|[^\s:{}]{1,40}+ ?:)""")
_NAME_KEY = re.compile(
    r"(?:(?:defendant|accused|subject|person)s? ?)?(?:names?)?|被告人?(?:姓名)?|姓名"
)
_RESULT = words("accusations? labels? predictions? results?", "罪 结论 结果 判决")
_CHARGE_KEY = re.compile(f"{vocabulary.CHARGE_LABEL}|{_RESULT}")
_REMARK_KEY = re.compile(
    "reason|expla|analy|rational|justif|thought|think|evidence|fact|note|defini|candidate|consider"
    "|reject|alternat|exclu|possib|prior|理由|分析|依据|说明|解释|推理|原因|事实|案情|候选|排除|备选"
)
_EVERYONE = re.compile("(?:all|both)(?:[ _]defendants)?|(?:所有|全部|全体|各)被告人?", re.I)
_YES = re.compile("true|yes|1|guilty|是|构成|成立", re.I)
_BLANK = re.compile(r"\W*+(?:none|null|n/a|unknown|charges?(?: name| ?\d)?|罪名\d?|无|未知)?\W*+")


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key given twice gives both values, where `json` would keep the last."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        merged = {key: [] for key in merged}
        for key, value in pairs:
            merged[key].append(value)
    return merged


decode = json.JSONDecoder(object_pairs_hook=_keep_repeats, strict=False).decode


def objects(text: str) -> Iterator[tuple[int, int, Any]]:
    """The start, end and value of each outermost JSON object in `text`."""
    budget, end = _REPAIR_BUDGET, 0
    while opening := _OBJECT_START.search(text, end):
        start, end, depth, deepest = opening.start(), len(text), 0, 0
        for token in _BRACKET_OR_STRING.finditer(text, start):
            depth += (token[0] in "{[") - (token[0] in "}]")
            deepest = max(deepest, depth)
            if not depth:
                end = token.end()
                break
        if deepest > _DEEPEST:
            continue
        try:
            yield start, end, decode(text[start:end])
        except ValueError:
            broken = text[start:end]
            budget -= len(broken)
            if budget >= 0 and broken.count("{") + broken.count("[") <= _MOST_BRACKETS_REPAIRED:
                with suppress(ValueError):  # beyond repair: it is read as prose
                    yield start, end, json_repair.loads(broken, skip_json_loads=True)


def _off_list(text: str) -> str:
    return plain(normalise(text)).strip()[:_LONGEST_OFF_LIST]


class JsonReader:
    """Walks a JSON value, passing down whom it is about."""

    def __init__(self, catalogue: Catalogue, defendants: Defendants, findings: Findings):
        self._catalogue, self._defendants, self._findings = catalogue, defendants, findings

    def read(self, value: Any, owners: Sequence[str] = ()) -> None:
        if isinstance(value, dict):
            self._read_object(value, owners)
        elif isinstance(value, list):
            for item in value:
                self.read(item, owners)
        elif isinstance(value, str):
            self._read_text(value, owners or self._findings.sole)

    def _read_object(self, fields: dict[str, Any], owners: Sequence[str]) -> None:
        keys = {key: plain(normalise(key)).strip() for key in fields}
        named = {key: self._names(key) for key in fields}
        name_keys = [k for k in fields if keys[k] and not named[k] and _NAME_KEY.fullmatch(keys[k])]
        in_record = [name for key in name_keys for name in self._names(fields[key])]
        owners = in_record or owners
        for key, value in fields.items():
            if named[key]:
                self.read(value, named[key])
            elif key in name_keys:
                if not self._names(value):
                    self._read_unknown(value, owners)
            elif charge := self._catalogue.resolve(key):
                if names := self._names(value):
                    self._findings.give(names, [charge], Force.LABELLED)
                elif _YES.fullmatch(str(value)):
                    self._findings.give(owners, [charge], Force.LABELLED)
            elif _REMARK_KEY.search(keys[key]):
                continue
            elif _CHARGE_KEY.search(keys[key]):
                by_position = len(in_record) > 1 and isinstance(value, list) and len(value) > 1
                self.read(value, () if by_position else owners)
            elif not owners:
                self._read_unknown(value, ())

    def _read_unknown(self, value: Any, owners: Sequence[str]) -> None:
        """Under a key that says nothing, take only objects, and lists with a listed charge."""
        items = value if isinstance(value, list) else [value]
        texts = [item for item in items if isinstance(item, str)]
        charges = [self._catalogue.resolve(text) for text in texts]
        if any(charges):
            given = [charge or _off_list(text) for charge, text in zip(charges, texts, strict=True)]
            self._findings.give(owners, filter(None, given), Force.LABELLED)
        self.read([item for item in items if isinstance(item, dict)], owners)

    def _read_text(self, text: str, owners: Sequence[str]) -> None:
        if charge := self._catalogue.resolve(text):
            self._findings.give(owners, [charge], Force.LABELLED)
            return
        text = normalise(text).strip()
        if _BLANK.fullmatch(text.lower()):
            return
        inner = Findings(self._defendants.names)
        ProseReader(self._catalogue, self._defendants, inner, owners).read(f"charge: {text}")
        given, loose = inner.result()
        for name, charges in given.items():
            if charges and (name in owners or not owners):
                self._findings.give([name], charges, Force.LABELLED)
        if loose or not inner.has_anything:
            self._findings.give(owners, loose or [_off_list(text)], Force.LABELLED)

    def _names(self, value: Any) -> list[str]:
        """The defendants that a key or a field names."""
        texts = value if isinstance(value, list) else [value]
        names: list[str] = []
        for text in (str(text) for text in texts if isinstance(text, str | int)):
            if text in self._defendants.names:
                names.append(text)
            elif _EVERYONE.fullmatch(text):
                names += self._defendants.names
            else:
                names += self._defendants.only_named(normalise(text))
        return names
