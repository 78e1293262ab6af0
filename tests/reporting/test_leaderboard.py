import csv
import re
import shutil
import subprocess
import sys

import pytest
from rich.cells import cell_len

from harness.cases import Prediction
from harness.reporting.closing import print_runs
from harness.reporting.leaderboard import write_leaderboard
from harness.runs.info import RunInfo
from harness.runs.writing import write_run

PROMISED = (
    "run, dataset, split, subset, model, method, template, decode, variant, seed, source, cases, "
    "defendants, acc, macro_p, macro_r, macro_f1, case_acc, ceiling, unanswered"
)


def rows_of(results, **wanted):
    with write_leaderboard(results).open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def test_a_run_has_a_row_for_each_subset(store, results):
    store(right=4, seed=0, seconds=1.234, details={"credit": "Replies by others."})
    rows = rows_of(results, source="measured")
    assert [row["subset"] for row in rows] == ["all", "easy", "hard"]
    assert ", ".join(rows[0]).startswith(PROMISED)
    expected = {"case_acc": "25.00", "seed": "0", "seconds": "1.23", "unreadable": "12"}
    assert (expected | {"note": "Replies by others."}).items() <= rows[0].items()
    assert float(rows[0]["case_acc_low"]) < 25 < float(rows[0]["case_acc_high"])


def test_published_figures(results):
    def row(**wanted):
        (found,) = rows_of(results, source="published", **wanted)
        return found

    hard = row(model="EJudge*", subset="hard", variant="")
    assert (hard["acc"], hard["macro_f1"], hard["case_acc"]) == ("74.50", "74.00", "54.00")
    assert "separate model" in hard["note"]
    assert row(model="EJudge+", subset="all", variant="oracle")["case_acc"] == "77.30"
    assert row(model="best LLM")["case_acc"] == "59.73"
    assert "misprint" in row(model="NeurJudge*", subset="easy", macro_r="92.90")["note"]
    assert row(dataset="aci", model="Sentence-MTL", variant="")["macro_f1"] == "56.60"
    assert row(dataset="cail2018", model="EJudge")["macro_f1"] == "86.52"
    rows = rows_of(results)
    assert len({(one["run"], one["subset"]) for one in rows}) == len(rows)


@pytest.mark.parametrize("name", ["=1+1", "+模型", "-2", "@SUM(A1)"])
def test_a_spreadsheet_reads_names_as_text(store, results, name):
    store(name)
    assert rows_of(results, source="measured")[0]["model"] == f"'{name}"
    assert (results / "leaderboard.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_only_runs_on_the_same_cases_are_ranked_together(store, results, demo_cases, cli):
    store("weak", right=2)
    store("strong", right=14)
    store("limited", right=2, limit=4)
    store("other-data", right=8, examples=demo_cases[1:])
    models = [row["model"] for row in rows_of(results, source="measured", subset="all")]
    assert "strong weak" in " ".join(models) and models[-1] == "limited"
    assert cli("leaderboard").count("demo test, all") == 3


def test_the_command_filters_and_sorts(store, cli):
    store("weak", right=2, method="fixed-1")
    store("strong", right=14, method="similar-1")
    printed = cli("leaderboard", "--sort", "case_acc")
    assert printed.index("strong") < printed.index("weak") and "87.5 [" in printed
    assert "EJudge" not in printed
    assert "strong" not in cli("leaderboard", "--method", "FIXED", "--subset", "hard")
    by_recall = cli("leaderboard", "--dataset", "aci", "--sort", "macro_r")
    assert by_recall.index("Hier-BERT") < by_recall.index("Sentence-MTL")
    assert "fixed-1, similar-1" in cli("leaderboard", "--method", "zero", status=2)


def test_the_command_drops_a_deleted_run_from_the_file(store, results, cli):
    store("kept")
    deleted = store("deleted")
    path = write_leaderboard(results)
    shutil.rmtree(deleted.path)
    cli("leaderboard")
    assert "deleted" not in path.read_text(encoding="utf-8")


def test_no_runs(cli, results):
    assert "no runs here" in cli("leaderboard", status=2)
    assert "EJudge" in cli("leaderboard", "--source", "published")
    assert not results.exists()


def test_tables_for_papers_escape_names_and_mark_the_best(store, cli):
    store("a|b_c&<i>", right=16)
    store("[x]\\", right=8)
    markdown = cli("leaderboard", "--format", "markdown")
    assert r"| a\|b\_c\&\<i\> | **100.0** |" in markdown
    latex = cli("leaderboard", "--format", "latex", "--intervals")
    assert r"a\textbar{}b\_c\&\textless{}i\textgreater{} & \textbf{100.0} {\scriptsize [" in latex
    assert r"{[}x{]}\textbackslash{} & " in latex


@pytest.mark.parametrize("form", ["terminal", "markdown", "latex"])
def test_every_format_keeps_the_counts(results, demo_cases, store, cli, form):
    outcomes = ["refused"] * 3 + ["cut_off"] * 13
    failed = [Prediction.empty(e.case, why) for e, why in zip(demo_cases, outcomes, strict=True)]
    counts = {"replaced": 4, "restated": 5, "guessed": 6, "placeholder": 7}
    info = RunInfo("demo", "demo", "test", "m", escalated=0.0, shortlist_recall=87.5, **counts)
    write_run(results, info, demo_cases, failed)
    store("clean", right=16)
    words = " ".join(re.findall(r"[a-z]+|[\d.]+", cli("leaderboard", "--format", form).lower()))
    if form == "terminal":
        assert "refused 3 cut off 13 replaced 4 restated 5 guessed 6 placeholder 7" in words
        assert "escalated 0.0 shortlist recall 87.5" in words
    else:
        assert "unanswered refused cut off replaced restated guessed placeholder escalated" in words
        assert "35 3 13 4 5 6 7 0.0 87.5" in words
    assert "filtered" not in words and "whole run" not in words
    assert "For the whole run" in cli("leaderboard", "--format", form, "--subset", "hard")


def test_the_command_filters_by_strategy(store, cli):
    store("plain", strategy="direct")
    store("thinker", strategy="reason")
    printed = cli("leaderboard", "--strategy", "reason")
    assert "thinker" in printed and "plain" not in printed


def test_the_command_imports_nothing_heavy():
    code = "import sys, harness.cli.leaderboard; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "sklearn", "torch"} & set(loaded)


def test_the_closing_table_fits_and_names_what_went_wrong(store, results, demo_cases, capsys):
    model = "[bold]模型\x1b[2J"
    cut = [Prediction.empty(one.case, "cut_off") for one in demo_cases]
    info = RunInfo("demo", "demo", "test", model, "similar-4", "a-long-name" * 4, shortened=3)
    print_runs([store(model, right=16, template="t"), write_run(results, info, demo_cases, cut)])
    printed = capsys.readouterr().out
    assert max(map(cell_len, printed.splitlines())) <= 100
    assert len(re.findall(r"100.0 \[(79.4|63.1),100.0]", printed)) == 9 and "…" not in printed
    assert "[bold]模型" in printed and "\x1b" not in printed
    words = " ".join(printed.split())
    assert "16 cases cut off (raise --max-tokens)" in words
    assert "3 cases lost demonstrations" in words and "defendants unanswered" in words
