"""The Criminal Law's text, as the definition of Chinese charges that have none."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from harness.cases import Charge
from harness.datasets.downloads import RemoteFile, fetch
from harness.datasets.text import CHINESE
from harness.files import data_folder

_JUREX = "THUlawtech/JUREX/a243bd7b710db17a045a64e4c546ebe2f9b72014"
FILES = (
    RemoteFile(
        _JUREX,
        "data/law/crime2article.json",
        "50b4c41ac82f6a41ffde56c937f371f774eaaca2508c50e7cd457e785ef6dadd",
    ),
    RemoteFile(
        _JUREX,
        "data/law/criminal_law.json",
        "977c01fd158d86e311ba4eed586f153c0127eb382552746fab67b512c29c636c",
    ),
)
# Articles that amendments inserted, such as 第一百三十三条之一, follow the one before them.
_INSERTED_ARTICLE = re.compile(r"第[一二三四五六七八九十百零]+条之[一二三四五六七八九十]\s*(?=【)")
_HEADING = re.compile(r"【([^】]*)】")


def with_statutes(charges: Sequence[Charge]) -> tuple[Charge, ...]:
    undefined = {c for c in charges if not c.definition and CHINESE.search(c.name)}
    if not undefined:
        return tuple(charges)
    numbers, law = (json.loads(fetch(f, data_folder() / "statutes").read_bytes()) for f in FILES)
    return tuple(
        replace(c, definition=next(_texts(c, numbers, law), "")) if c in undefined else c
        for c in charges
    )


def _texts(
    charge: Charge, numbers: Mapping[str, list[int]], law: Mapping[str, str]
) -> Iterator[str]:
    """The text for each name that the charge goes by, current or former."""
    for name in (charge.name, *charge.aliases):
        name = name.removesuffix("罪")
        articles = [law[str(number)] for number in numbers.get(name, ())] or law.values()
        parts = [part for article in articles for part in _INSERTED_ARTICLE.split(article)]
        own = [part for part in parts if name in _offences(part)]
        if not own and len(parts) == len(numbers.get(name, ())):  # it was renamed since
            own = parts
        if own:
            yield "\n".join(_HEADING.sub("", part).strip() for part in own)


def _offences(article: str) -> list[str]:
    return [
        name for heading in _HEADING.findall(article) for name in re.split("罪[；;、，]?", heading)
    ]
