from pathlib import Path

import pytest

from harness.cases import Charge
from harness.datasets import examples_of, load_dataset
from harness.datasets.named import NAMED
from harness.errors import InputError
from tests.datasets.samples import HEADER, lines, refusal, save, table

ROBBERY = Charge("robbery", "By force.\nOn the spot.", "property", ("mugging", "hold-up"))
CELLS = ["robbery", ROBBERY.definition, "property", "mugging; hold-up"]


def cases(name, *charges):
    return save(name, table([HEADER, *([i, "x", "A", c] for i, c in enumerate(charges))]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("charges.csv", table([["name", "definition", "category", "aliases"], CELLS])),
        ("Charges.txt", table([["罪名表"], ["罪名", "定义", "类别", "别名"], CELLS], "\t")),
        (
            "charges.jsonl",
            lines(
                {
                    "chargeid": "robbery",
                    "text": ["By force.", "On the spot."],
                    "category": "property",
                    "aliases": ["mugging", "hold-up"],
                }
            ),
        ),
    ],
)
def test_a_charge_file_names_the_labels(name, text):
    cases("own/test.csv", "Mugging;robbery.")
    save(f"own/{name}", text)
    dataset = load_dataset("own")
    assert dataset.charges == (ROBBERY,)
    assert dataset.splits["test"][0].charges == {"A": ("robbery",)}
    assert '"Mugging" as "robbery"' in dataset.notes[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("charges.txt", "theft\n\nfraud\n"),
        ("charges.txt", "```text\ntheft\nfraud\n```\n"),
        ("charges.txt", '```json\n["theft", "fraud"]\n```'),
        ("charges.csv", "\n```csv\nname\ntheft\nfraud\n```\n\n"),
        ("charges.json", '["theft", "fraud"]'),
        ("charges.json", '{"charges": ["theft", "fraud"]}'),
        ("charges.json", '{"fraud": 1, "theft": 0}'),
        ("charges.json", '{"0": "theft", "1": "fraud"}'),
        ("charges.json", '{"theft": "Taking.", "fraud": "Lying."}'),
        ("charges.json", '{"theft": {"category": "property"}, "fraud": {}}'),
    ],
)
def test_a_plain_list_of_charges_keeps_its_order(name, text):
    cases("own/test.csv", "fraud")
    save(f"own/{name}", text)
    assert load_dataset("own").charge_names == ("theft", "fraud")


def test_without_a_charge_file_all_splits_give_the_list():
    cases("own/train.csv", "theft", "ｔｈｅｆｔ", "Theft", "theft.", "盗窃", "s 1.11")
    cases("own/validation.csv", "盗窃罪", "s 11.1")
    dataset = load_dataset("own")
    assert dataset.charge_names == ("s 1.11", "s 11.1", "theft", "盗窃")
    assert list(dataset.splits) == ["train", "dev"]
    with pytest.raises(InputError, match='no "test" split, only train and dev'):
        examples_of(dataset, "test")


def test_a_fence_after_other_text_is_no_charge():
    cases("own/test.csv", "theft")
    save("own/charges.txt", "Here they are:\n```\ntheft\n```\n")
    assert "line 2: this is a code fence" in refusal("own")


@pytest.mark.parametrize("mended", ["theft", "Theft; Fraud", "fraud", "Theft and Fraud", "Arson"])
def test_a_scored_label_changes_nothing_that_a_prompt_shows(mended):
    def shown(label):
        cases("own/test.csv", label)
        dataset = load_dataset("own")
        return dataset.charges, dataset.multi_label, dataset.splits["train"]

    cases("own/train.csv", "Theft", "Fraud", "Arson")
    assert shown(mended) == shown("Theft")
    assert not load_dataset("own").multi_label


def test_a_scored_label_does_not_part_a_training_label():
    cases("own/train.csv", "assault and battery", "assault")
    cases("own/test.csv", "battery")
    assert load_dataset("own").splits["train"][0].charges == {"A": ("assault and battery",)}


def test_with_no_training_labels_a_defendant_may_have_several_charges():
    assert load_dataset(cases("own/test.csv", "theft")).multi_label
    save("own/train.csv", "id,facts\n1,x\n")
    assert load_dataset("own").multi_label


def test_a_charge_outside_the_file_gets_its_near_match():
    cases("own/test.csv", "robbery", "robery")
    save("own/charges.txt", "robbery\nfraud\n")
    assert refusal("own").startswith(
        f'{Path("own/test.csv")}, row 3: the charge "robery" is not in the charge file. '
        'Did you mean "robbery"?'
    )


def test_an_alias_of_two_charges_names_neither():
    cases("own/test.csv", "taking")
    save("own/charges.csv", "name,aliases\ntheft,taking\nrobbery,taking\n")
    assert "not in the charge file" in refusal("own")


def test_a_charge_listed_twice_is_refused():
    cases("own/test.csv", "theft")
    save("own/charges.txt", "theft\nTheft\n")
    assert 'line 2: the charge "Theft" is listed twice' in refusal("own")


def test_an_ambiguous_empty_or_absent_folder_is_refused():
    cases("own/test.csv", "theft")
    cases("own/test.tsv", "theft")
    cases("other/cases.csv", "theft")
    assert "both test.csv and test.tsv" in refusal("own")
    assert "no train, dev or test file" in refusal("other")
    assert 'Did you mean "mud"?' in refusal("MUD")


def test_only_a_named_dataset_has_its_name():
    assert load_dataset(cases("mine.csv", "theft")).name == "mine"
    assert load_dataset(cases("MUD.csv", "theft")).name == "MUD-local"
    assert load_dataset(cases("aci/test.csv", "theft").parent).name == "aci-local"
    assert load_dataset(NAMED["demo"].folder) == load_dataset("demo")
