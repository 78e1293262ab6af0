import json

import pytest

from tests.alignment.tables import CHINESE, ENGLISH, read

TWO = ("Reyes", "Okafor")
RIGHT = '{"Reyes": "theft", "Okafor": "fraud"}'


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT,
        '{"Okafor": ["fraud", "fraud"], "Reyes": ["theft"]}',
        f"Reyes may be guilty of robbery.\n```json\n{RIGHT}\n```\nOkafor is close to extortion.",
        "{'reyes': 'Theft', 'Defendant Okafor': 'FRAUD',}",
        "{Reyes: theft, Okafor: fraud}",
        "{“Reyes”：“theft”，“Okafor”：“fraud”}",
        '{"Reyes": "theft", "Okafor": "fraud',
        '{"Reyes": "theft"}\n{"Okafor": "fraud"}',
        '{"Reyes": "attempted theft", "Okafor": "fraud (not extortion)"}',
        f'{{"reasoning": "Reyes is guilty of robbery? {{no}}", "answer": {RIGHT}}}',
        '{"Reyes": {"charge": "theft", "reason": "close to robbery", '
        '"rejected_charges": ["robbery"]},'
        ' "Okafor": {"charges": [{"name": "fraud", "confidence": 0.9}]}}',
        '{"defendants": [{"name": "Okafor", "charge": "fraud"}, '
        '{"charge": "theft", "name": "Reyes"}]}',
        '{"theft": ["Reyes"], "fraud": "Okafor", "robbery": []}',
        '[{"charge": "theft", "defendants": ["Reyes"]}, '
        '{"charge": "fraud", "defendants": ["Okafor"]}]',
        '{"Reyes": {"theft": true, "robbery": false}, "Okafor": {"fraud": "yes"}}',
        '{"answer": "Reyes is guilty of theft and Okafor of fraud."}',
        f'The format is {{"name": "charge"}}, so: {RIGHT}',
        f'{{"Reyes": "robbery", "Okafor": "fraud"}}\nThat is wrong, as no force was used:\n{RIGHT}',
        '{"Reyes": "robbery", "Okafor": "fraud"}\nFinal answer: Reyes: theft',
        f'<think>{{"Reyes": "robbery"}}</think>{RIGHT}',
        f'{RIGHT}\n\nFacts: Reyes hit a man.\nDefendants: Reyes\nAnswer: {{"Reyes": "assault"}}',
        f"{RIGHT}\n" * 40,
    ],
)
def test_ways_to_say_the_same(reply):
    assert read(ENGLISH, TWO, reply) == "theft | fraud"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"Reyes": "theft, assault", "Okafor": "wire fraud"}', "theft+assault | !wire fraud"),
        ('{"Reyes": ["theft", "causing a scene"]}', "theft+!causing a scene | -"),
        ('{"Reyes": "theft", "Reyes": "robbery", "Okafor": "fraud"}', "theft+robbery | fraud"),
        ('{"Reyes": null, "Okafor": "not guilty"}', "- | -"),
        ('{"Reyes": "not theft", "Okafor": ""}', "!not theft | -"),
        ('{"Reyes and Okafor": "theft"}', "theft | theft"),
        ('{"both": "theft"}', "theft | theft"),
        ('{"Miller": "theft", "Okafor": "fraud"}', "- | fraud ~ theft"),
        ('{"name": "theft"}', "- | - ~ theft"),
        ('{"charges": ["theft", "fraud"]}', "- | - ~ theft+fraud"),
        (
            '{"defendants": ["Reyes", "Okafor"], "charges": ["theft", "fraud"]}',
            "- | - ~ theft+fraud",
        ),
        ('{"reasoning": "Reyes is guilty of theft, unless', "- | -"),
    ],
)
def test_two_defendants(reply, expected):
    assert read(ENGLISH, TWO, reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"charges": ["theft", "hurt"]}', "theft+hurt"),
        ('{"charges": "theft"}', "theft"),
        ('{"charges": ["Theft", "arson"], "explanation": "not robbery"}', "theft+!arson"),
        ('{"Ram": ["theft"], "Shyam": ["hurt", "arson"]}', "theft+hurt+!arson"),
        ('{"charges": []}', "-"),
        ('{"charges": [' + '"theft", "hurt", ' * 400, "theft+hurt"),
    ],
)
def test_unnamed_defendant(reply, expected):
    assert read(ENGLISH, [""], reply) == expected


def test_chinese_keys():
    reply = (
        '[{"被告人": "B", "罪名": "诈骗", "理由": "不是抢劫罪"}, '
        '{"姓名": "被告人A", "罪名": ["包庇罪"]}]'
    )
    assert read(CHINESE, ["<被告人A>", "<被告人B>"], reply) == "窝藏、包庇罪 | 诈骗罪"


@pytest.mark.parametrize("name", ["fraud", "charges", "reasoning", "name", "Facts:", "both"])
@pytest.mark.parametrize("layout", ["{}", "```json\n{}\n```"])
def test_a_name_may_look_like_anything(name, layout):
    reply = layout.format(json.dumps({name: "theft", "Okafor": "fraud"}))
    assert read(ENGLISH, [name, "Okafor"], reply) == "theft | fraud"
