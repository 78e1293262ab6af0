import json
from statistics import fmean, stdev

import pytest

from harness import api
from harness.cli.main import main


@pytest.fixture
def seeds(store):
    """A run for each number of right cases, as `run --seed` makes them."""

    def write(model, rights, **settings):
        return [store(model, right, seed=seed, **settings) for seed, right in enumerate(rights)]

    return write


def test_seeds_share_a_line_of_mean_and_sd(seeds, store, cli, column):
    seeds("m", [4, 8, 15], method="fixed-1")
    store("m", 16, method="fixed-2", seed=0)
    store("m", 16, method="fixed-1", seed=3, settings={"other": 1, "aligner": 2})
    scores = [100 * right / 16 for right in (4, 8, 15)]
    line = f"{fmean(scores):.1f} ± {stdev(scores):.1f}"
    assert line in cli("leaderboard", "--sort", "case_acc")
    table = cli("leaderboard", "--format", "markdown", "--column", "case_acc")
    assert f"| 3 seeds | older aligner | {line} |" in table and table.count("| m |") == 3
    assert "±" not in cli("leaderboard", "--each-seed")
    assert [bool(name) for name in column("group")] == [True, True, True, False, False]


def test_trained_seeds_group_unless_their_recipes_differ(store, column):
    for name, seed, epochs in (("j", 0, 6), ("j-seed1", 1, 6), ("j-seed2", 2, 9), ("k", 3, 6)):
        recipe = {"seed": seed, "epochs": epochs}
        settings = {"recipe": recipe, "weights_hash": name, "choice": {"epoch": seed}}
        store(f"trained/{name}", seed=seed, settings=settings)
    first, second, *others = column("group")
    assert first == second and first.startswith("demo_test_j_seeds_") and others == ["", ""]


def test_a_seed_that_was_run_again_counts_once(seeds, store, cli):
    old, other = seeds("m", [4, 8])
    new = store("m", 12, seed=0)
    found = json.loads(cli("compare", old.name, "seeds", "--json"))
    assert found["runs"] == {"a": [old.name], "b": sorted([new.name, other.name])}


def test_compare_takes_groups(seeds, store, cli):
    seeds("weak", [1, 2, 2])
    seeds("strong", [15, 14, 15])
    store("stronger", 16)
    found = json.loads(cli("compare", "weak", "strong", "--json"))
    case_acc = found["metrics"]["case_acc"]
    assert case_acc["difference"] == pytest.approx(100 * 13 / 16) and case_acc["p_value"] < 0.05
    assert case_acc["sd_a"] == pytest.approx(stdev([6.25, 12.5, 12.5])) and len(found["won"]) == 13
    assert api.compare("weak", "stronger").b["case_acc"] == 100
    assert "_seeds_" in cli("compare", "weak", "stro", status=2)


def test_one_lucky_seed_is_no_clear_difference(seeds, store):
    store("steady", 0)
    store("as-good", 9)
    seeds("erratic", [0, 11, 16])
    steady, erratic = (api.compare("steady", b).loc["case_acc"] for b in ("as-good", "erratic"))
    assert steady.difference == erratic.difference
    assert steady.p_value < 0.01 and erratic.p_value > 0.1 and erratic.interval[0] < 0


def test_run_ends_with_the_mean_and_prints_json(server, cli, capsys):
    command = ["run", *server.flags, "--method=fixed-1", "--limit=2", "--seed=0", "--seed=1"]

    def printed(*flags):
        assert main([*command, "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    assert "100.0 ± 0.0" in cli(*command)
    rows = [row for row in printed() if row["subset"] == "all"]
    assert [(row["seed"], row["acc"]) for row in rows] == [(0, 100), (1, 100)]
    assert json.loads(cli("leaderboard", "--json")) == sorted(rows, key=lambda row: row["run"])
    assert [one["stored"] for one in printed("--dry-run")] == [2, 2]
