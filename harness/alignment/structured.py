"""Read answers given as JSON, in any layout, broken or not."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import json_repair

from harness.alignment.catalogue import Catalogue
from harness.alignment.defendants import Defendants
from harness.alignment.findings import Findings
from harness.alignment.forms import read_outline
from harness.alignment.outline import Outline
from harness.alignment.text import TAG, normalise, plain
from harness.alignment.vocabulary import words
from harness.cases import UNNAMED

_DEEPEST = 20
_REPAIR_BUDGET = 3000  # characters a reply, as repair takes more than linear time
_MOST_BRACKETS_REPAIRED = 60
_LONGEST_OFF_LIST = 60
_BRACKET_OR_STRING = re.compile(r'[{}\[\]]|"(?:[^"\\\n]|\\.)*+"?')
_OBJECT_START = re.compile(r"""\{\s*+(?:["'“]|[^\s:{}]{1,40}+ ?:)""")
_ONLY_NAMES = re.compile(r"(?:\([^()]*+\)|'s|charges?|的?罪名|and|[\W和与及])*+")


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key given twice gives both values, where `json` would keep the last."""
    if len(merged := dict(pairs)) < len(pairs):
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
            budget -= len(broken := text[start:end])
            if budget >= 0 and broken.count("{") + broken.count("[") <= _MOST_BRACKETS_REPAIRED:
                with suppress(ValueError):  # beyond repair: it is read as prose
                    yield start, end, json_repair.loads(broken, skip_json_loads=True)


class JsonReader:
    def __init__(self, catalogue: Catalogue, defendants: Defendants, findings: Findings):
        self._catalogue, self._defendants, self._findings = catalogue, defendants, findings

    def read(self, value: Any, owners: Sequence[str] = ()) -> None:
        """Walk a JSON value, passing down whom it is about."""
        if isinstance(value, dict):
            self._read_object(value, owners)
        elif isinstance(value, list) and value:
            for item in value:
                self.read(item, owners)
        elif isinstance(value, str) and (charge := self._catalogue.resolve(value)):
            self._findings.give(owners, [charge])
        elif not value or _is("blank", value):
            self._findings.give(owners, ())
        elif isinstance(value, str) and not _is("placeholder", value.strip("<> ")):
            self._read_text(normalise(value).strip(), owners)

    def _read_object(self, fields: dict[str, Any], owners: Sequence[str]) -> None:
        named = {key: self._names(key) for key in fields}
        name_keys = {key: None for key in fields if not named[key] and _is("name_key", key)}
        in_record = [name for key in name_keys for name in self._names(fields[key])]
        owners = in_record or owners
        for key, value in fields.items():
            if named[key]:
                self.read(value, named[key])
            elif charge := self._catalogue.resolve(key):
                if (names := self._names(value)) or _is("yes", value):
                    self._findings.give(names or owners, [charge])
            elif re.search(words("remark_key"), plain(key)):
                continue
            elif re.search(words("charge_key"), plain(key)):
                by_position = len(in_record) > 1 and isinstance(value, list) and len(value) > 1
                self.read(value, () if by_position else owners)
            elif not owners or (key in name_keys and not self._names(value)):
                # Under a key that says nothing, take only objects, and lists with a listed charge.
                items = value if isinstance(value, list) else [value]
                if any(isinstance(i, dict) or self._catalogue.resolve(str(i)) for i in items):
                    self.read(items, owners)

    def _read_text(self, text: str, owners: Sequence[str]) -> None:
        has_names = not owners and self._defendants.named(self._defendants.outline(text))
        people = self._defendants if has_names else Defendants((UNNAMED,))
        inner = read_outline(Outline(self._catalogue, people, TAG + text))
        self._findings.is_guessed |= inner.is_guessed and bool(inner.given)
        for owner, charges in inner.given.items():
            self._findings.give([owner] if has_names else owners, charges)
        if not inner.given and plain(text):
            self._findings.give(owners, [plain(text)[:_LONGEST_OFF_LIST]])

    def _names(self, value: Any) -> list[str]:
        """The defendants that a key or a field names."""
        names: list[str] = []
        for text in map(str, value if isinstance(value, list) else [value]):
            if _ONLY_NAMES.fullmatch(outline := self._defendants.outline(normalise(text))):
                names += self._defendants.named(outline)
            elif _is("everyone_key", text):
                names += self._defendants.names
        return names


def _is(kind: str, value: Any) -> bool:
    return bool(re.fullmatch(words(kind), plain(normalise(str(value))).strip()))
