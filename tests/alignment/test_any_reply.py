"""What holds for every reply: a well-formed prediction, in time linear in its length."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.cases import Case
from tests.alignment.tables import CHINESE, CHINESE_NAMES, ENGLISH, ENGLISH_NAMES

CASE = Case("1", "Some facts that are long enough to echo.", ("<被告人A>", "Li"))
PIECES = [
    *CHINESE_NAMES[:4],
    *ENGLISH_NAMES[:4],
    *CASE.defendants,
    *"{}[]()\"':,、。|\n \\罪和均\ue002\U000f0001",
    *[
        "<think>",
        "</think>",
        "Facts:",
        "答案：",
        "not ",
        "both ",
        "分别",
        '"charges"',
        "\\ud800",
        "构成",
        "\\boxed{",
        "[罪名]",
        "the others ",
        "该罪",
        "same as ",
    ],
]
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


@quick
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_every_prediction_is_well_formed(reply):
    for aligner, listed in (CHINESE, CHINESE_NAMES), (ENGLISH, [*ENGLISH_NAMES, "extortion"]):
        prediction = aligner.align(CASE, reply)
        given = sum(prediction.charges.values(), ())
        off_list = sum(prediction.off_list.values(), ())
        assert tuple(prediction.charges) == CASE.defendants
        assert set(given) <= set(listed)
        assert not set(off_list) & set(listed)
        assert (prediction.outcome == "answered") == bool(given + off_list + prediction.unassigned)
        assert all(name.encode() for name in off_list + prediction.unassigned)


@quick
@given(
    st.permutations(["刘某", "刘某某", "<被告人A>", "王五"]),
    st.lists(
        st.lists(st.sampled_from(CHINESE_NAMES), min_size=1, max_size=3, unique=True),
        min_size=4,
        max_size=4,
    ),
    st.sampled_from(
        ["{}：{}\n", "{}犯{}。", "| {} | {} |\n", "**{}**\n罪名：{}\n\n", "{1}：{0}\n", None]
    ),
)
def test_any_answer_in_any_layout_and_order_reads_back(names, charges, layout):
    answer = dict(zip(names, map(tuple, charges), strict=True))
    if layout:
        reply = "".join(layout.format(name, "、".join(given)) for name, given in answer.items())
    else:
        reply = json.dumps(answer)
    prediction = CHINESE.align(Case("1", "", tuple(sorted(names))), reply)
    assert (prediction.charges, prediction.off_list, prediction.unassigned) == (answer, {}, ())


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("I'm sorry, but I can't give legal advice.", "refused"),
        ("作为人工智能，我不能给出定罪意见。", "refused"),
        ("Sorry for the wait. Li: theft", "answered"),
        ("Li: arson", "answered"),
        ("<think>Sorry, is it theft", "unreadable"),
        ("What a case.", "unreadable"),
        ("", "unreadable"),
    ],
)
def test_outcome(reply, outcome):
    assert ENGLISH.align(CASE, reply).outcome == outcome


LOOPS = [
    "{a: ```(,",
    "{",
    '{"Li": [',
    '{"a": "',
    '{"Li": "theft"}',
    "{a:}",
    "Li, ",
    "Li: theft\n",
    "wire fraud ",
    "罪",
    "贩卖、",
    "(",
    " ",
    "\n",
    "a",
    "Facts:\n",
    "<think>",
    "both ",
    "Li: theft, ",
    "theft and ",
    "Li is guilty of theft. ",
    "\\boxed{",
    "<answer>",
    "[罪名]",
    "| Li ",
    "Li:\n- theft\n",
    "\u0301\u0316",
]


@pytest.mark.parametrize("loop", LOOPS)
def test_time_is_linear_for_a_model_that_loops(loop):
    def seconds(length):
        start = time.process_time()
        ENGLISH.align(CASE, "Verdict: theft\n" + loop * (length // len(loop)))
        return time.process_time() - start

    assert seconds(15_000) < 30 * seconds(1_500) + 0.05  # quadratic time would be 100 times


@pytest.mark.parametrize("layout", ['"{}": "Theft", ', "{}: theft\n", "{} is guilty of theft. "])
def test_time_is_linear_in_the_defendants(layout):
    def seconds(count):
        case = Case("1", "", tuple(f"Doe{number}" for number in range(count)))
        reply = "".join(map(layout.format, case.defendants))
        start = time.process_time()
        prediction = ENGLISH.align(case, f"{{{reply[:-2]}}}" if '"' in layout else reply)
        assert set(prediction.charges.values()) == {("theft",)}
        return time.process_time() - start

    assert seconds(500) < 30 * seconds(50) + 0.05
