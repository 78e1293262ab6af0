import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.cases import Case, Example
from harness.datasets import data_hash, detect_language, load_dataset, read_text, text_key
from harness.datasets.layouts import native_record
from harness.errors import InputError
from tests.datasets.samples import (
    EXAMPLES,
    FIRST,
    HEADER,
    ROWS,
    SECOND,
    examples,
    lines,
    save,
    table,
    workbook,
)

RECORDS = [native_record(example) for example in EXAMPLES]
QUICK = settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
SHAPES = {
    "clean": [HEADER, *ROWS],
    "title and empty rows": [["Cases, 2024"], [], HEADER, ROWS[0], [""] * 4, *ROWS[1:], []],
    "headers retyped": [[" Case ID", "FACTS ", "Defendant Name", "Charge"], *ROWS],
    "Chinese headers": [["编号", "案情", "被告人", "罪名"], *ROWS],
    "columns reordered and added": [[*row[::-1], "note"] for row in [HEADER, *ROWS]],
    "wide semicolon": [HEADER, *ROWS[:2], ["2", SECOND, " 王五 ", "诈骗罪； 故意伤害罪；"]],
    "number ids": [HEADER, [1, *ROWS[0][1:]], [1.0, *ROWS[1][1:]], ["２", *ROWS[2][1:]]],
    "rows apart": [HEADER, ROWS[0], ROWS[2], ROWS[1]],
    "facts once": [HEADER, ROWS[0], ROWS[2], ["1", "", *ROWS[1][2:]]],
    "merged cells": [HEADER, ROWS[0], ["", "", *ROWS[1][2:]], ROWS[2]],
    "joined files": [HEADER, *ROWS[:2], HEADER, ROWS[2]],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_table_reads_the_same(shape):
    assert examples(save("cases.csv", table(SHAPES[shape]))) == EXAMPLES
    assert examples(workbook("cases.xlsx", notes=[["Read me"]], data=SHAPES[shape])) == EXAMPLES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_encoding_and_line_ending_reads_the_same(encoding, newline):
    for name, text in [
        ("a.csv", table([HEADER, *ROWS], ",", newline)),
        ("b.CSV", "sep=;" + newline + table([HEADER, *ROWS], ";", newline)),
        ("c.tsv", table([HEADER, *ROWS], "\t", newline)),
        ("d.txt", table([HEADER, *ROWS], "\t", newline)),
        ("e.jsonl", lines(*RECORDS).replace("\n", newline * 2)),
        ("f.json", json.dumps(RECORDS, ensure_ascii=False, indent=2).replace("\n", newline)),
        ("g.json", lines(*(dict(zip(HEADER, row, strict=True)) for row in ROWS))),
        ("h.txt", lines(*RECORDS)),
    ]:
        assert examples(save(name, text, encoding)) == EXAMPLES, name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Renée took £50 from Liu’s café and said “go”.", "cp1252"),
        ("盗窃罪", "gbk"),
        ("Liu’s friend said “go” at the café. " + "He ran down the street. " * 9, "gbk"),
        ("It was Liu’s bag – he said so.", "gbk"),
        ("It was Renée’s bag, and Müller’s coat.", "cp1252"),
        ("犯有××、××罪" * 200, "gbk"),
        ("# coding: cp1252 é", "utf-8"),
        *(
            (f"1,{sign} " + "He took the bag and ran down the street. " * 9, "utf-8")
            for sign in ("£50", "§3", "€5", "é")
        ),
        ("", "utf-8"),
    ],
    ids=range(12),
)
def test_text_is_read_as_it_was_saved(text, encoding):
    assert read_text(save("a.txt", text, encoding)) == text


tidy_text = st.text(st.sampled_from('aZ é盗,;\t"\\[]{}\n\u2028😀'), min_size=1).filter(
    lambda text: text == text.strip()
)


@QUICK
@given(st.lists(tidy_text, min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_any_facts_survive_every_text_format(texts, delimiter):
    wanted = tuple(
        Example(Case(str(i), text, ("Liu",)), {"Liu": ("fraud", "theft")})
        for i, text in enumerate(texts)
    )
    rows = [[i, text, "Liu", "fraud;theft"] for i, text in enumerate(texts)]
    assert examples(save("a.csv", table([HEADER, *rows], delimiter))) == wanted
    assert examples(save("a.jsonl", lines(*map(native_record, wanted)))) == wanted


KEYS = st.sampled_from(
    "id facts text defendant defendants name charges labels subject sub+ob meta criminals "  # noqa: SIM905
    "accusation outcomes criminals_info sentences sent_labels elements act".split()
)
json_value = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "A", "theft"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@QUICK
@given(st.dictionaries(KEYS, json_value, max_size=4))
def test_any_record_is_read_or_refused_with_its_line(record):
    try:
        [example] = examples(save("a.jsonl", lines({"facts": "A took it."} | record)))
    except InputError as error:
        assert str(error).startswith("a.jsonl, line 1: ")
    else:
        assert not example.charges or tuple(example.charges) == example.case.defendants


def test_the_hash_follows_content_not_saved_form():
    resorted = [HEADER, ["2", SECOND, "王五", "故意伤害罪;诈骗罪"], *ROWS[:2]]
    assert data_hash(examples(save("a.csv", table(resorted)))) == data_hash(EXAMPLES)
    hashes = {data_hash(EXAMPLES)}
    for column in range(4):
        changed = [cell + "x" * (index == column) for index, cell in enumerate(ROWS[2])]
        hashes.add(data_hash(examples(save("a.csv", table([HEADER, *ROWS[:2], changed])))))
    assert len(hashes) == 5


def test_the_same_text_may_differ_in_spacing_punctuation_and_width():
    assert text_key("Liu took ５０ yuan，then ran。") == text_key("liu took 50\nyuan, then ran")
    assert text_key("Liu took 50 yuan") != text_key("Liu took 60 yuan")


def test_language_follows_the_cases_unless_set():
    path = save("a.csv", table([HEADER, *ROWS]))
    assert (load_dataset(path).language, load_dataset(path, "en").language) == ("zh", "en")
    assert detect_language("Zhang San (张三) took the phone.") == "en"
    assert detect_language(FIRST + "iPhone XS Max") == "zh"
