"""How a reply was read, and which restatements of it are valid."""

import pytest

from harness.cases import Case
from tests.alignment.tables import ENGLISH

CASE = Case("1", "Facts.", ("Li", "Bo"))
PROSE = "Li is guilty of theft, not robbery. Bo may have committed arson."


@pytest.mark.parametrize(
    ("reply", "way"),
    [
        ('{"Li": "theft", "Bo": "fraud"}', "form"),
        ("Li: theft\nBo: fraud", "form"),
        (PROSE, "guessed"),
    ],
)
def test_way(reply, way):
    assert ENGLISH.read(CASE, reply).way == way


def test_prose_names_every_charge_that_it_weighs():
    assert ENGLISH.read(CASE, PROSE).named == ("theft", "robbery", "arson")


def test_the_answer_follows_the_last_marker():
    reply = "RULING: Li: robbery\nBo: fraud\nOn a closer look:\nRULING: Li: theft"
    assert ENGLISH.read(CASE, reply, "RULING:").prediction.charges == {"Li": ("theft",), "Bo": ()}


@pytest.mark.parametrize(
    ("reply", "copied"),
    [
        ('{"name": "charge"}', True),
        ('{"charges": ["charge", ...]}', True),
        ('{"被告人": "罪名"}', True),
        ("Li: <charge>", True),
        ("Li: ...\nBo: ...", True),
        ('{"name": "theft"}', True),
        ('The format is {"name": "charge"}, so: {"Li": "theft", "Bo": "fraud"}', False),
        ("Li: <charge>theft</charge>", False),
        ("It is hard to say...", False),
        ('[{"name": "Li", "charge": "theft"}]', False),
    ],
)
def test_copied_placeholder(reply, copied):
    assert ENGLISH.read(CASE, reply).copied_placeholder == copied


@pytest.mark.parametrize(
    ("restatement", "charges"),
    [
        ('{"Li": ["theft"], "Bo": ["robbery"]}', {"Li": ("theft",), "Bo": ("robbery",)}),
        ('{"Li": ["theft"], "Bo": []}', {"Li": ("theft",), "Bo": ()}),
        ('{"Li": [], "Bo": []}', {"Li": (), "Bo": ()}),
        ('{"Li": ["theft"], "Bo": ["arson"]}', {"Li": ("theft",), "Bo": ()}),
        ('```json\n{"li": "Theft", "Bo": null}\n```', {"Li": ("theft",), "Bo": ()}),
        ("Li: theft\nBo: not guilty", {"Li": ("theft",), "Bo": ()}),
        ('{"Li": ["theft"], "Bo": ["charge"]}', None),
        ('{"Li": ["theft"], "Bo": ["littering"]}', None),
        ('{"Li": ["theft"]}', None),
        ('{"Li": ["theft"], "Bo": ["fraud"]}', None),
        ("Li is guilty of theft and Bo of robbery.", None),
    ],
)
def test_restatement(restatement, charges):
    prediction = ENGLISH.read_restatement(CASE, ENGLISH.read(CASE, PROSE), restatement)
    assert (prediction and prediction.charges) == charges


@pytest.mark.parametrize(("restatement", "charges"), [('["theft"]', ("theft",)), ("[]", ())])
def test_restatement_for_an_unnamed_defendant(restatement, charges):
    case = Case("1", "Facts.")
    original = ENGLISH.read(case, "It looks like theft rather than robbery.")
    prediction = ENGLISH.read_restatement(case, original, f'{{"charges": {restatement}}}')
    assert prediction.charges == {"": charges}
