"""The guess at prose. The held-out replies were never trained on; the short tables partly were."""

import pytest

from aligner_training.compose import composed
from aligner_training.replies import FOLDER, read_replies
from tests.alignment.tables import CHINESE, ENGLISH, read


@pytest.mark.parametrize(("charges", "least"), [("mud", 0.95), ("demo", 0.9), ("aci", 0.75)])
def test_held_out_replies(charges, least):
    replies = [r for r in read_replies(FOLDER / "held_out.jsonl") if r.charges == charges]
    assert sum(reply.is_read_right() for reply in replies) >= least * len(replies) > 0


def test_no_held_out_reply_is_trained_on():
    trained = {reply.reply for path in FOLDER.glob("replies/*") for reply in read_replies(path)}
    assert not trained & {reply.reply for reply in read_replies(FOLDER / "held_out.jsonl")}


def test_the_weights_fit_the_features():
    """Fails if the features or the cues change and the weights are not trained again."""
    assert sum(reply.is_read_right() for reply in composed(200, seed=1)) >= 170


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("B对A的经营提供帮助，构成诈骗罪。A构成抢劫罪。", "抢劫罪 | 诈骗罪"),
        (
            "A构成抢劫罪，其手段满足抢劫罪的要求。B辱骂、侮辱他人，构成寻衅滋事罪。",
            "抢劫罪 | 寻衅滋事罪",
        ),
        ("A构成抢劫罪。B构成帮助信息网络犯罪活动罪。", "抢劫罪 | !帮助信息网络犯罪活动罪"),
        ("A构成抢劫罪。刑法规定，对犯贪污罪的，从重处罚。B构成诈骗罪。", "抢劫罪 | 诈骗罪"),
        ("被告人A構成搶劫罪，被告人B應以詐騙罪論處。", "抢劫罪 | 诈骗罪"),
    ],
)
def test_chinese(reply, expected):
    assert read(CHINESE, "AB", reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            "Bo robbed Li's aunt at knifepoint, which is robbery. Li committed fraud.",
            "fraud | robbery",
        ),
        ("Li committed theft, Bo committed fraud.\nRejected: robbery, assault", "theft | fraud"),
        ("The papers describe straightforward theft by Li. Bo committed fraud.", "theft | fraud"),
        (
            "Li committed theft. Bo kept watch, so he is guilty of the same offence.",
            "theft | theft",
        ),
        (
            "Li and Bo took it quietly. With a knife it would be robbery. Both committed theft.",
            "theft | theft",
        ),
    ],
)
def test_english(reply, expected):
    assert read(ENGLISH, ["Li", "Bo"], reply) == expected
