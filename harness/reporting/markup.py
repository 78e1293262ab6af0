"""A grid as Markdown or LaTeX. Names stay text in both."""

import re
from collections.abc import Iterator
from itertools import groupby

from harness.progress import printable
from harness.reporting.grid import Cell, Grid
from harness.reporting.marks import HIGHER, LOWER

LATEX_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # after a line break they would be its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        HIGHER: r"$\uparrow$",
        LOWER: r"$\downarrow$",
    }
)
CJK = re.compile("[\u3000-\u9fff\uff00-\uffef]")
AT_MOST_A_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def markdown(grid: Grid) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))

    def written(cell: Cell) -> str:
        text = f"**{cell.text}**" if cell.is_best else escape(cell.text)
        return f"{text}{cell.arrow} {cell.spread}".rstrip()

    head = [*grid.labels, *(escape(" ".join(pair).strip()) for pair in grid.figures)]
    rule = ["---"] * len(grid.labels) + ["---:"] * len(grid.figures)
    body = [list(map(written, line)) for block in grid.blocks for line in block]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
    return "\n\n".join([f"**{escape(grid.caption)}**", table, *map(escape, grid.footnotes)])


def latex(grid: Grid) -> str:
    caption = _escape(" ".join([f"{grid.caption}.", *grid.footnotes]))
    lines = [r"\centering", rf"\caption{{{caption}}}", AT_MOST_A_LINE, *_tabular(grid), "}"]
    needs = r"% Needs \usepackage{booktabs,graphicx}"
    if CJK.search("".join(lines)):
        needs += r" and, for Chinese under pdfLaTeX, \usepackage{CJKutf8}"
        lines.insert(0, r"\ifdefined\pdftexversion\begin{CJK}{UTF8}{gbsn}\fi")
        lines.append(r"\ifdefined\pdftexversion\end{CJK}\fi")
    return "\n".join([needs, r"\begin{table}", *lines, r"\end{table}"])


def _tabular(grid: Grid) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{{'l' * len(grid.labels)}{'r' * len(grid.figures)}}}"
    yield r"\toprule"
    if any(subset for subset, _ in grid.figures):
        yield from _subset_headings(grid)
    yield _line([*grid.labels, *(_escape(name) for _, name in grid.figures)])
    for block in grid.blocks:
        yield r"\midrule"
        yield from (_line(list(map(_written, line))) for line in block)
    yield r"\bottomrule"
    yield r"\end{tabular}%"


def _subset_headings(grid: Grid) -> Iterator[str]:
    cells, rules, last = [""] * len(grid.labels), [], len(grid.labels)
    for subset, under in groupby(subset for subset, _ in grid.figures):
        width = len(list(under))
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{_escape(subset)}}}")
        if subset:
            rules.append(rf"\cmidrule(lr){{{last + 1}-{last + width}}}")
        last += width
    yield _line(cells)
    yield " ".join(rules)


def _written(cell: Cell) -> str:
    text = rf"\textbf{{{cell.text}}}" if cell.is_best else _escape(cell.text)
    spread = rf" {{\scriptsize {cell.spread.replace('±', _escape('±'))}}}" if cell.spread else ""
    return text + _escape(cell.arrow) + spread


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    return printable(text).translate(LATEX_ESCAPES)
