"""The tables of charges that some baselines learn from."""

from pathlib import Path

import pytest

from harness import api
from harness.datasets.charges import read_charge_table
from harness.errors import InputError
from harness.models.architectures import complete_recipe, find_architecture
from tests.models.trained import load

CLEAN = "name,violence,profit\nrobbery,yes,yes\nhurt,yes,\nfraud,no,yes\n"


def read(text):
    Path("table.csv").write_text(text, encoding="utf-8")
    return read_charge_table(Path("table.csv"), ["hurt", "robbery"])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace("name", "Charge").replace("hurt", "Hurt"),
        f"My attributes\n\n{CLEAN}\n,,\n",
    ],
)
def test_columns_follow_the_order_of_the_charges(text):
    assert read(text) == {"violence": ["yes", "yes"], "profit": ["", "yes"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("hurt", "harm"), "no row for"),
        (f"{CLEAN}hurt,no,no\n", "listed twice"),
        (f"{CLEAN},no,no\n", "needs the name"),
        ("name\nhurt\nrobbery\n", "Add a column"),
    ],
)
def test_a_faulty_table_is_refused_by_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_model_keeps_its_table_and_its_card_names_it(toy, toy_folder, settings_for):
    rows = "".join(
        f"{name},{'Yes' if row else 'no'}\n" for row, name in enumerate(toy.charge_names)
    )
    Path("own.csv").write_text(f"name,grave\n{rows}")
    api.train("acp", toy_folder, name="own", table="own.csv", **settings_for("acp", epochs=1))
    Path("own.csv").unlink()
    assert load("own").model.table["grave"][:2] == ["no", "Yes"]
    assert "(grave) is `own.csv`" in Path("trained_models/own/README.md").read_text()


@pytest.mark.parametrize(
    ("architecture", "name"), [("acp", "aci"), ("hmn", "aci"), ("geen", "mud"), ("cecp", "mud")]
)
@pytest.mark.usefixtures("real_data")
def test_our_tables_serve_their_benchmark_and_no_other_dataset(demo, architecture, name):
    def table(dataset):
        return complete_recipe(find_architecture(architecture), {}, dataset, "cpu").table

    assert (table(api.load_dataset(name)), table(demo)) == ("written", None)
