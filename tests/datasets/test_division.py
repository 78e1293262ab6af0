import random
from collections import Counter
from dataclasses import replace

from harness.cases import Case, Example
from harness.datasets.division import divide
from harness.datasets.splits import sample

SHARES = {"train": 0.7, "dev": 0.1, "test": 0.2}


def invented(number):
    draw = random.Random(number)
    return Example(Case(str(number), " ".join(f"w{draw.randrange(5000)}" for _ in range(30))))


SHEET = [invented(number) for number in range(400)]
SHUFFLED = random.Random(0).sample(SHEET, len(SHEET))
TWINS = [Example(Case(f"{e.case.id}b", e.case.facts + " again")) for e in SHEET]


def places(examples, shares=SHARES, **options):
    splits = divide(examples, shares, 0, **options).splits
    return {example.case.facts: split for split, found in splits.items() for example in found}


def test_the_splits_have_about_their_shares():
    sizes = Counter(places(SHEET).values())
    assert all(abs(sizes[split] / len(SHEET) - share) < 0.05 for split, share in SHARES.items())


def test_a_case_keeps_its_split_as_others_come_go_and_move():
    whole = places(SHEET)
    for sheet in (SHEET[1:], SHEET[:100], SHUFFLED, SHUFFLED[:150]):
        assert places(sheet).items() <= whole.items()


def test_a_later_twin_joins_its_original():
    before, after = places(SHEET), places([*TWINS, *SHEET])
    assert all(after[text] == after[text + " again"] == split for text, split in before.items())


def test_numbering_by_position_moves_no_case():
    def numbered(sheet):
        return [replace(e, case=replace(e.case, id=str(n))) for n, e in enumerate(sheet)]

    first, last = (numbered(sheet) for sheet in ([*TWINS, *SHEET], [*SHUFFLED, *TWINS]))
    assert places(first, has_ids=False) == places(last, has_ids=False)


def test_another_share_for_dev_leaves_test_alone():
    usual, other = places(SHEET), places(SHEET, {"train": 0.8, "dev": 0, "test": 0.2})
    assert all((other[text] == "test") == (split == "test") for text, split in usual.items())


def test_a_sample_ignores_order_and_extends_a_smaller_one():
    def ids(sheet, count):
        return {example.case.id for example in sample(sheet, count)}

    assert ids(SHEET, 20) == ids(SHUFFLED, 20) < ids(SHEET, 21)
    assert ids(SHEET, 20) & ids(SHEET[:200], None) < ids(SHEET[:200], 20)
    assert len(ids(SHEET, 20)) == 20
    assert sample(SHEET, 1000) == SHEET
