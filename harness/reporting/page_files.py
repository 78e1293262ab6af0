"""The report's page and its data, as a folder or as one file.

A page opened from disk may load scripts but not fetch files, so each piece of data is a script.
"""

import json
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from jinja2 import StrictUndefined, Template

from harness.files import write_text
from harness.reporting.charts.library import vega_script

PAGE = Path(__file__).with_name("page")
SUMMARY = "summary"
STYLES = ("theme.css", "tables.css", "cases.css")
SCRIPTS = (
    "parts.js", "words.js", "data.js", "address.js", "controls.js", "table.js", "chart.js",
    "league.js", "leaderboard.js", "run.js", "list.js", "filters.js", "case.js", "highlight.js",
    "transcript.js", "escalation.js", "pair.js", "app.js",
)  # fmt: skip


class Data:
    """Pieces are named by their contents, so that an old tab never gets another run's."""

    def __init__(self, keep: Callable[[str, str], object]) -> None:
        self._keep = keep

    def add(self, value: object, name: str = "") -> str:
        """Keep a value for the page, and return the name to load it by."""
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        # Half a surrogate pair cannot be encoded, and "<" could end an inline script.
        literal = text.encode(errors="backslashreplace").replace(b"<", rb"\u003c")
        name = name or sha256(literal).hexdigest()[:16]
        self._keep(name, f'receive("{name}", {literal.decode()});\n')
        return name


def start_folder(folder: Path) -> Data:
    """Copy the page into an empty folder, and return its store of data."""
    (folder / "data").mkdir()
    (folder / ".gitignore").write_text("*\n", encoding="utf-8")  # it holds case text
    files = {name: _read(name) for name in (*STYLES, *SCRIPTS)}
    files["index.html"] = _index("'self' file:", STYLES, SCRIPTS, is_inline=False)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    data = Data(lambda name, script: (folder / "data" / f"{name}.js").write_bytes(script.encode()))
    (folder / "data" / "vega.js").write_bytes(_vega().encode())
    return data


def write_single_file(path: Path, data_scripts: list[str]) -> None:
    *library, app = map(_read, SCRIPTS)
    styles = ("\n".join(map(_read, STYLES)),)
    scripts = ("\n".join([*library, *data_scripts, app]), _vega())
    hashes = (b64encode(sha256(text.encode()).digest()).decode() for text in (*styles, *scripts))
    allowed = " ".join(f"'sha256-{one}'" for one in hashes)
    write_text(path, _index(allowed, styles, scripts, is_inline=True))


def _vega() -> str:
    """The function keeps the library's own names apart from the page's."""
    return f'(() => {{\n{vega_script()}\nreceive("vega", window.vegaEmbed);\n}})();\n'


def _index(allowed: str, styles: tuple[str, ...], scripts: tuple[str, ...], is_inline: bool) -> str:
    template = Template(_read("index.html.j2"), undefined=StrictUndefined, trim_blocks=True)
    return template.render(allowed=allowed, styles=styles, scripts=scripts, is_inline=is_inline)


def _read(name: str) -> str:
    return (PAGE / name).read_text(encoding="utf-8")
