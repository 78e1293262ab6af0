"""The words, names and weights that this package keeps in data files."""

import tomllib
from functools import cache
from pathlib import Path

from harness.alignment.text import HAN, WHAT, WHO

_FOLDER = Path(__file__).parent
_VOCABULARY = tomllib.loads((_FOLDER / "vocabulary.toml").read_text(encoding="utf-8"))
CUES = {c.replace("_", " "): kind for kind, cs in _VOCABULARY["cues"].items() for c in cs.split()}


@cache
def words(name: str) -> str:
    """A pattern for any of the entries under `name`."""
    entries = _VOCABULARY["patterns"][name]
    english = "|".join(entries["en"].split()).replace("_", " ")
    choices = "|".join([f"(?<![a-z])(?:{english})(?![a-z])", *entries.get("zh", "").split()])
    return f"(?:{choices})".replace("<WHO>", WHO).replace("<WHAT>", WHAT).replace("<HAN>", HAN)


def markup(name: str) -> str:
    return "|".join(_VOCABULARY["markup"][name].splitlines())


@cache
def packaged_lines(name: str) -> list[str]:
    lines = (_FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
