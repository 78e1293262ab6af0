import re
from pathlib import Path

import pytest

from harness.datasets import data_hash, load_dataset, text_key
from harness.datasets.checks import check_splits, order_leak
from tests.datasets.samples import HEADER, examples, save, table


def hard_cases(*orders):
    rows = [
        [case, f"Story{case} of A{case}", name, charge]
        for case, order in enumerate(orders)
        for name, charge in zip("ABC", order, strict=False)
    ]
    return table([HEADER, *rows])


@pytest.fixture
def spreadsheet():
    """Forty cases of two defendants. The last ten repeat the first ten in other capitals."""
    rows = [
        [case, f"{'CASE' if case >= 30 else 'Case'} {case % 30}", name, "theft;fraud"]
        for case in range(40)
        for name in "AB"
    ]
    return save("mine.csv", table([HEADER, *rows]))


def test_list_says_where_datasets_lie(cli, tmp_path):
    printed = cli("data", "list")
    assert f"{tmp_path / 'data' / 'lawbench'} (downloaded on first use)" in printed
    assert "demo (present)" in printed


def test_check_finds_the_known_faults_of_mud(cli, real_data):
    printed = cli("data", "check", "mud")
    assert re.search(r"test +561 +1,396 +385 +176", printed)
    for finding in (
        "test: 5 with the text of a train case, or nearly",
        'test: 1 defendant, in "693719"',
        "11 defendants in all",
        "84% of the time, against 40% by chance",
    ):
        assert finding in printed


def test_check_prints_names_as_text_and_finds_leaks(cli):
    save(
        "own/train.csv", table([HEADER, [1, "A lied", "A", "fraud"], [2, "a lied!", "a", "fraud"]])
    )
    save("own/dev.csv", "id,facts\n5,Unknown\n")
    save("own/test.csv", table([HEADER, [3, "It was [red]\x1bArson", "Bo", "[red]\x1barson"]]))
    printed = cli("data", "check", "own")
    for finding in (
        'train: 1 with the text of an earlier case, or nearly: "2"',
        'test: 1 defendant, in "3"',
        'test: 1 case (100%): "3"',
        "dev: unlabelled",
        "test: no training case has",
        r"[red]\x1barson",
    ):
        assert finding in printed


def test_check_finds_a_near_copy_in_another_split(cli):
    facts = "Liu broke into the shop at night and took the till."
    save("own/train.csv", table([HEADER, [1, facts.replace("shop", "old shop"), "Liu", "theft"]]))
    save("own/test.csv", table([HEADER, [2, facts, "Liu", "theft"]]))
    assert 'test: 1 with the text of a train case, or nearly: "2"' in cli("data", "check", "own")


@pytest.mark.parametrize(
    ("facts", "charge", "is_leak"),
    [
        ("他无故离开。", "无罪", False),
        ("法院认定其无罪。", "无罪", True),
        ("他盗窃财物。", "盗窃罪", True),
        ("Carson lit it.", "arson", False),
        ("He murdered her.", "murder", True),
    ],
)
def test_only_a_charges_own_name_gives_it_away(facts, charge, is_leak):
    dataset = load_dataset(save("a.csv", table([HEADER, [1, facts, "A", charge]])))
    assert bool(check_splits(dataset)["test"].spelled_out) == is_leak


def test_check_finds_names_as_the_models_do():
    rows = [[1, "Lister saw Berg run.", name, "theft"] for name in ("Li", "Anna Berg")]
    dataset = load_dataset(save("a.csv", table([HEADER, *rows])))
    assert check_splits(dataset)["test"].absent_defendants == ["1"]


@pytest.mark.parametrize(
    ("facts", "language"),
    [
        ("그는 밤에 자전거를 가져갔다.", "other"),
        ("被告人は夜に自転車を盗んだ。", "other"),
        ("Ночью он украл велосипед.", "other"),
        ("Le prévenu a pris un vélo dans la cour puis il est parti sans payer son dû.", "other"),
        ("Liu stole.", "en"),
        ("Zhang San (张三) went into the yard at night, took a bicycle and rode it home.", "en"),
        ("他夜里偷走一部iPhone。", "zh"),
    ],
)
def test_check_takes_no_other_language_for_ours(cli, facts, language):
    printed = cli("data", "check", save("a.csv", table([["id", "facts"], [1, facts]])))
    assert f"language {language}" in printed
    assert ("neither Chinese nor English" in printed) == (language == "other")


@pytest.mark.parametrize(
    ("orders", "by_order", "by_chance"),
    [
        (["xyy", "xyy"], 1, 1 / 3),
        (["xyz"], 1 / 6, 1 / 6),  # a case teaches nothing about itself
        (["xy", "yx"], 0, 1 / 2),
    ],
)
def test_order_is_predicted_from_other_cases(orders, by_order, by_chance):
    leak = order_leak(load_dataset(save("a.csv", hard_cases(*orders))))
    assert (leak.by_order, leak.by_chance) == pytest.approx((by_order, by_chance))


def test_split_keeps_every_case_and_parts_no_duplicates(cli, spreadsheet):
    assert "Wrote 25 train, 7 dev, 8 test cases to mine" in cli("data", "split", spreadsheet)
    splits = load_dataset("mine").splits.values()
    assert data_hash(e for split in splits for e in split) == data_hash(examples(spreadsheet))
    assert sum(len({text_key(e.case.facts) for e in split}) for split in splits) == 30


def test_split_follows_the_seed(cli, spreadsheet):
    for folder, seed in [("a", 0), ("b", 0), ("c", 1)]:
        cli("data", "split", spreadsheet, "--out", folder, "--seed", seed)
    assert examples("a") == examples("b") != examples("c")


def test_split_fills_every_split_that_is_asked_for(cli):
    path = save("few.csv", hard_cases("xy", "xy", "xy"))
    printed = cli("data", "split", path)
    assert "1 train, 1 dev, 1 test" in printed
    assert "borrows one" in printed
    cli("data", "split", path, "--dev", 0, "--out", "two")
    assert list(load_dataset("two").splits) == ["train", "test"]


def test_split_carries_a_charge_file_over(cli):
    save("own/test.csv", hard_cases("xy", "xy", "xy"))
    save("own/charges.csv", "name,definition\ny,Why\nx,Ex\nz,Zed\n")
    cli("data", "split", "own", "--out", "parts")
    assert load_dataset("parts").charges == load_dataset("own").charges


def test_split_overwrites_nothing(cli, spreadsheet):
    save("mine/test.csv", "precious")
    assert "already holds data" in cli("data", "split", spreadsheet, status=2)
    assert [path.name for path in Path("mine").iterdir()] == ["test.csv"]


def test_split_refuses_what_it_cannot_divide(cli, spreadsheet):
    assert "shares" in cli("data", "split", spreadsheet, "--test", 20, status=2)
    assert "already split" in cli("data", "split", "demo", status=2)
    assert "cannot fill" in cli("data", "split", save("a.csv", hard_cases("xy")), status=2)
