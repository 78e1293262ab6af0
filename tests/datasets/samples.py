"""One small set of model-written cases, and ways to save it."""

import csv
import io
import json
from pathlib import Path

import pytest
from openpyxl import Workbook

from harness.cases import Case, Example
from harness.datasets import load_dataset
from harness.errors import InputError

FIRST = '张三持刀抢走手机,说"别动";\n李四事后代为销售。'
SECOND = "王五编造借口骗取钱款，又殴打被害人。"
HEADER = ["id", "facts", "defendant", "charges"]
ROWS = [
    ["1", FIRST, "张三", "抢劫罪"],
    ["1", FIRST, "李四", "掩饰、隐瞒犯罪所得罪"],
    ["2", SECOND, "王五", "诈骗罪;故意伤害罪"],
]
EXAMPLES = (
    Example(
        Case("1", FIRST, ("张三", "李四")), {"张三": ("抢劫罪",), "李四": ("掩饰、隐瞒犯罪所得罪",)}
    ),
    Example(Case("2", SECOND, ("王五",)), {"王五": ("诈骗罪", "故意伤害罪")}),
)


def save(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode(encoding))
    return path


def table(rows, delimiter=",", newline="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", newline)


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def workbook(name, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return Path(name)


def examples(path):
    return load_dataset(path).splits["test"]


def refusal(path):
    with pytest.raises(InputError) as caught:
        load_dataset(path)
    return str(caught.value)
