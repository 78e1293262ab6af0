"""Panels as a PDF, SVG or PNG file."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from textwrap import wrap
from xml.etree import ElementTree

import vl_convert

from harness.errors import InputError
from harness.files import replacing
from harness.progress import note
from harness.reporting.charts.panel import FONTS, THEME, Panel, Spec, one_line

FORMATS = (".pdf", ".svg", ".png")
COLUMNS = 2
TITLE_LENGTH = 60  # characters on a line
PNG_SCALE = 3
NO_GLYPH = "\U0010fffd"


def write_figure(panels: Sequence[Panel], path: Path, fonts: Path | None = None) -> None:
    """`fonts` is a folder of font files to use beside the installed ones."""
    if fonts:
        vl_convert.register_font_directory(str(fonts))
    figure = {
        "concat": list(map(_titled, panels)),
        "columns": COLUMNS,
        "resolve": {"scale": {"color": "independent", "strokeDash": "independent"}},
        "config": THEME,
    }
    svg = vl_convert.vegalite_to_svg(figure, allowed_base_urls=[])
    suffix = path.suffix.lower()
    if missing := _without_glyph(svg):
        problem = (
            f'No font here can draw "{missing[:8]}". Install one that can, such as Noto Sans CJK '
            "for Chinese (fonts-noto-cjk on Debian and Ubuntu), or give its folder as --fonts DIR."
        )
        if suffix != ".svg":
            raise InputError(f"{path}: not written. {problem}")
        note(f"{path}: its labels may not fit, as they could not be measured. {problem}")
    with replacing(path) as draft:
        if suffix == ".pdf":
            draft.write_bytes(vl_convert.svg_to_pdf(svg))
        elif suffix == ".png":
            draft.write_bytes(vl_convert.svg_to_png(svg, scale=PNG_SCALE))
        else:
            draft.write_text(svg, encoding="utf-8")


def _titled(panel: Panel) -> Spec:
    title, subtitle = (wrap(one_line(text), TITLE_LENGTH) for text in (panel.title, panel.subtitle))
    chart = {key: value for key, value in panel.spec.items() if key != "$schema"}
    return chart | {"data": {"values": panel.marks}, "title": {"text": title, "subtitle": subtitle}}


def _without_glyph(svg: str) -> str:
    """The characters that would come out as empty boxes, found by drawing each one."""

    def drawn(character: str) -> bytes:
        text = f'<text y="18" font-size="16" font-family="{FONTS}">{escape(character)}</text>'
        size = 'width="24" height="24"'
        return vl_convert.svg_to_png(f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{text}</svg>')

    used = dict.fromkeys("".join(ElementTree.fromstring(svg).itertext()))
    box = drawn(NO_GLYPH)
    return "".join(one for one in used if not one.isascii() and drawn(one) == box)
