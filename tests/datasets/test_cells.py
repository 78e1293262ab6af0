"""Cells that hold several charges or several names."""

import pytest

from harness.cases import UNNAMED
from tests.datasets.samples import HEADER, examples, lines, refusal, save, table

OTHERS = ["theft", "fraud", "assault", "盗窃罪", "诈骗罪", "窝藏罪", "包庇罪"]
WHOLE = ["breaking and entering", "murder, culpable", "走私、贩卖毒品罪", "盗窃、侮辱尸体罪"]


def read(cell):
    rows = [[number, "x", "A", label] for number, label in enumerate([cell, *OTHERS])]
    return examples(save("own/test.csv", table([HEADER, *rows])).parent)[0].charges["A"]


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    ("cell", "charges"),
    [
        ("theft, arson", "theft;arson"),
        ("Theft,fraud,", "theft;fraud"),
        ("arson, theft, and fraud", "arson;theft;fraud"),
        ("arson, theft and fraud", "arson;theft;fraud"),
        ("**theft, fraud**", "theft;fraud"),
        ("\x1b[32mtheft\u200b, fraud\x00", "theft;fraud"),
        ("theft / fraud", "theft;fraud"),
        ("theft | arson", "theft;arson"),
        ("theft, breaking and entering", "theft;breaking and entering"),
        ("['theft', \"arson\"]", "theft;arson"),
        ("['theft' 'arson']", "theft;arson"),
        ("('theft',)", "theft"),
        ("[theft, arson]", "theft;arson"),
        ('["\\u76d7\\u7a83\\u7f6a"]', "盗窃罪"),
        ("盗窃罪、走私、贩卖毒品罪", "盗窃罪;走私、贩卖毒品罪"),
        ("盗窃罪和诈骗罪", "盗窃罪;诈骗罪"),
        ("盗窃罪 诈骗罪", "盗窃罪;诈骗罪"),
        ("盗窃，诈骗", "盗窃罪;诈骗罪"),
        ("盗窃、诈骗", "盗窃罪;诈骗罪"),
        ("盗窃、侮辱尸体罪", "盗窃、侮辱尸体罪"),
    ],
)
def test_several_charges_in_a_cell(cell, charges, listed):
    if listed:
        save("own/charges.txt", "\n".join([*OTHERS, *WHOLE, "arson"]))
    assert read(cell) == tuple(charges.split(";"))


@pytest.mark.parametrize(
    "name",
    [
        "assault and battery",
        "theft, second degree",
        "theft, s. 379",
        "theft over $1,000",
        "fraud (mail, wire)",
        "窝藏、包庇罪",
        "走私，贩卖毒品罪",
        "包庇毒品犯罪分子罪",
    ],
)
def test_one_unlisted_name_stays_whole(name):
    assert read(name) == (name,)


def test_a_listed_name_with_a_comma_stays_whole():
    save("own/charges.txt", "\n".join([*OTHERS, *WHOLE, "murder"]))
    assert read("Murder, culpable, murder") == ("murder, culpable", "murder")


def test_an_item_of_a_list_is_parted_only_into_known_charges():
    labels = [["burglary, dwelling"], ["burglary"], ["theft"], ["burglary, theft"]]
    found = examples(save("a.jsonl", lines(*({"facts": "x", "charges": one} for one in labels))))
    assert found[0].charges[UNNAMED] == ("burglary, dwelling",)
    assert found[3].charges[UNNAMED] == ("burglary", "theft")


@pytest.mark.parametrize(
    ("cell", "facts"),
    [
        ("Ito, Berg", "Ito and Berg ran."),
        ("Ito, Berg", "Ito, Berg and a third man ran."),
        ("Ito, Berg", "They ran."),
        ("Ken Ito and Berg", "Ken Ito and Berg ran."),
        ("Ito & Berg", "They ran."),
        ("Ito/Berg", "They ran."),
        ("张三,李四", "张三和李四跑了。"),
        ("张三和李四", "张三和李四跑了。"),
        ("张三 李四", "张三和李四跑了。"),
    ],
)
def test_several_names_in_a_cell_are_refused(cell, facts):
    message = refusal(save("a.csv", table([HEADER, [1, facts, cell, "theft"]])))
    assert message.startswith(f'a.csv, row 2: "{cell}" is several names')


@pytest.mark.parametrize(
    ("cell", "facts"),
    [
        ("Ito, Ken", "Ken Ito ran."),
        ("Ito, Ken", "Ito ran."),
        ("Ito, K.", "He ran."),
        ("Ken Ito, Jr.", "He ran."),
        ("Ram s/o Shyam", "He ran."),
        ("Ito and Berg Ltd", "It lied."),
        ("Sandra Anderson", "She ran."),
        ("王和平", "他跑了。"),
        ("北京和信商贸有限公司", "该公司逃税。"),
    ],
)
def test_one_name_with_a_comma_or_a_conjunction_is_read(cell, facts):
    [example] = examples(save("a.csv", table([HEADER, [1, facts, cell, "theft"]])))
    assert example.case.defendants == (cell,)
