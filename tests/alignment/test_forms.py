"""Forms are read exactly, and beat the prose around them."""

import json

import pytest

from harness.alignment import Aligner
from harness.cases import Case, Charge
from tests.alignment.tables import CHINESE, ENGLISH, read

TWO = Case("1", "", ("Li", "Bo"))
MUSING = "Li is guilty of robbery, I thought, and Bo of extortion."
LINES = "Li: theft\nBo: fraud"


@pytest.mark.parametrize(
    "reply",
    [
        f"{MUSING}\n\n{LINES}",
        f"{LINES}\n\n{MUSING}",
        f"{MUSING}\nFinal answer: Li - theft; Bo - fraud",
        f"{MUSING}\n\n**Verdict:** Li is guilty of theft and assault; Bo is guilty of fraud.\n"
        "\nCorrection: Li: theft",
        f"{MUSING}\n\n## Conclusion\n1. Li is guilty of theft.\n2. Bo is charged with fraud.",
        f"{MUSING}\n\nVerdict: theft for Li, fraud for Bo.",
        f"{MUSING}\n<answer>\n{LINES}\n</answer>\nOr perhaps Li: robbery",
        f'{MUSING}\n<answer>{{"Li": "theft", "Bo": "fraud"}}</answer>',
        rf"{MUSING} $$\boxed{{\text{{Li: theft}} \\ \text{{Bo: fraud}}}}$$",
        rf'{MUSING} \boxed{{\{{"Li": "theft", "Bo": "fraud"\}}}}',
        "Li: \\boxed{theft}\nBo: $\\boxed{\\textbf{fraud}}$",
        "\\boxed{Li: robbery, Bo: fraud}\nBut no force was used at any time.\n\\boxed{Li: theft}",
        "Li:\ntheft\nBo:\nfraud",
        "Li: theft - no force was used, so not robbery\nBo: fraud (he lied)",
        "Possible charges:\nLi: robbery\nBo: extortion\n\n" + LINES,
        "| Name | Considered | Charge |\n|-|-|-|\n| Li | robbery | theft |\n| Bo | theft | fraud |",
        "| Name | Charge | Applies |\n|-|-|-|\n"
        "| Li | theft | yes |\n| Li | robbery | no |\n| Bo | fraud | yes |",
        "Name | Why | Offence\n--|--|--\nLi | robbery needs force | theft\nBo | a lie | fraud",
        "Li: theft\nFacts: he took it.\nBo: fraud\nFacts: he lied.",
        '{"Li": "theft", "Bo": "fraud"}\nHad he hit her:\n```json\n{"Li": "robbery"}\n```',
        f"[THINK]Li: robbery[/THINK]{LINES}",
        f"<reasoning>Li: robbery</reasonning>{LINES}",
        "<|channel|>analysis<|message|>Li: robbery<|end|><|start|>assistant"
        f"<|channel|>final<|message|>{LINES}<|return|>",
        f"analysisLi: robbery\nBo: robbery.assistantfinal{LINES}",
    ],
)
def test_a_form_is_read_exactly(reply):
    alignment = ENGLISH.read(TWO, reply)
    assert (alignment.way, alignment.named) == ("form", ())
    assert read(ENGLISH, TWO.defendants, reply) == "theft | fraud"


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel|>analysis<|message|>Li: theft\nBo: fraud",
        "analysisLi: theft\nBo: fraud",
        "<think><answer>Li: theft</answer>",
    ],
)
def test_thinking_that_never_ends_is_no_answer(reply):
    alignment = ENGLISH.read(TWO, reply)
    assert (alignment.prediction.outcome, alignment.named) == ("unreadable", ())


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("[罪名]抢劫<eoa>[刑期]三年<eoa>", "抢劫罪"),
        ("[罪名]抢劫 [刑期]12月<eoa>", "抢劫罪"),
        ("[刑期]十二个月<eoa>", "-"),
        ("[罪名]抢劫<eoa>\n[罪名]诈骗<eoa>", "抢劫罪+诈骗罪"),
        ("[罪名]无证驾驶;诈骗;渎职行为<eoa>", "诈骗罪+!无证驾驶+!渎职行为"),
        ("可能是诈骗罪或抢劫罪。\n[罪名]诈骗罪<eoa>", "诈骗罪"),
        ("【答案】抢劫罪、盗窃罪", "抢劫罪+!盗窃罪"),
        ("搶劫罪、詐騙罪", "抢劫罪+诈骗罪"),
    ],
)
def test_tags(reply, expected):
    assert read(CHINESE, [""], reply) == expected
    assert CHINESE.read(Case("1", ""), reply).named == ()


def test_a_verdict_on_all_needs_the_right_number():
    reply = "A持刀，B望风。\n\n结论：二人均构成抢劫罪。"
    assert CHINESE.read(Case("1", "", ("A", "B")), reply).way == "form"
    assert CHINESE.read(Case("1", "", ("A", "B", "C")), reply).way == "guessed"
    assert read(CHINESE, "ABC", reply) == "抢劫罪 | 抢劫罪 | -"


def test_prose_answers_for_whom_a_form_leaves_out():
    reply = "Li: theft\nBo lied to the buyer and is guilty of fraud."
    assert ENGLISH.read(TWO, reply).way == "guessed"
    assert read(ENGLISH, TWO.defendants, reply) == "theft | fraud"


@pytest.mark.parametrize(
    ("defendants", "reply"),
    [
        (["José", "Nyström"], "Jose: theft\nNystrom: fraud"),
        (["Jose", "Nystrom"], "JOSÉ: theft\nNyström: fraud"),
        (["José", "Jose"], "Jose: fraud\nJosé: theft"),
        (["刘东", "陈华"], "劉東: theft\n陳華: fraud"),
    ],
)
def test_accents_and_traditional_characters(defendants, reply):
    assert read(ENGLISH, defendants, reply) == "theft | fraud"


@pytest.mark.parametrize("layout", ["{}", "```json\n{}\n```"])
def test_a_charge_may_be_named_like_a_placeholder_or_have_accents(layout):
    aligner = Aligner([Charge("charge"), Charge("vol aggravé")])
    reply = layout.format(json.dumps({"Li": "charge", "Bo": "Vol aggrave"}))
    assert read(aligner, TWO.defendants, reply) == "charge | vol aggravé"
    assert not aligner.read(TWO, reply).copied_placeholder
