import shutil
import subprocess
from pathlib import Path

import pytest

SIDE_BY_SIDE = ["--subset", "hard", "--subset", "easy", "--subset", "all"]


def test_subsets_stand_side_by_side_with_chosen_columns_and_marks(store, cli, demo_cases):
    store("base", right=8)
    store("best", right=16, shortened=3)
    store("close", right=9)
    store("poor", right=0)
    columns = ["--column", "case_acc", "--column", "shortened"]
    printed = cli("leaderboard", "--format=markdown", *SIDE_BY_SIDE, *columns, "--against=base")
    head, _, *body = (line for line in printed.splitlines() if line.startswith("|"))
    assert head == "| Model | Hard Case acc | Easy Case acc | All Case acc | Shortened |"
    best, close, base, poor = ([cell.strip() for cell in line.split("|")[1:-1]] for line in body)
    hard = [number < 8 for number, example in enumerate(demo_cases) if example.is_hard]
    assert base[:2] == ["base", f"{100 * sum(hard) / len(hard):.1f}"]
    assert [line[3] for line in (best, close, base, poor)] == ["**100.0**↑", "56.2", "50.0", "0.0↓"]
    assert best[4] == "3" and "lower than base, at p" in printed
    assert "100.0↑" in cli("leaderboard", "--against", "base")


def test_published_subsets_stand_side_by_side(cli):
    flags = ["--source", "published", "--model", "EJudge*", "--column", "macro_f1"]
    printed = cli("leaderboard", "--dataset", "mud", "--format", "markdown", *SIDE_BY_SIDE, *flags)
    assert "| 74.0 | " in printed and " | 82.9 |" in printed and printed.count("| Model |") == 1


def test_what_cannot_be_shown_is_refused(store, cli):
    store("full")
    store("few", limit=4)
    assert "None of these" in cli("leaderboard", "--model=full", "--against=few", status=2)
    assert "hrad" in cli("leaderboard", "--subset=all", "--subset=hrad", status=2)
    assert "no column" in cli("leaderboard", "--by", "court", status=2)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX, as .ci/run installs it")
def test_the_latex_compiles_with_the_packages_that_it_names(store, cli):
    for seed in (0, 1):
        store("通义千问（测试）", right=15 + seed, seed=seed, dataset="案件")
    store("基线", right=2, dataset="案件", details={"credit": "50% of it is by Müller & Co."})
    store(r"[x]\input{gone}$^_~#" + " long" * 30, variant="oracle", dataset="案件")
    table = cli("leaderboard", "--format=latex", *SIDE_BY_SIDE, "--intervals", "--against=基线")
    assert r"$\uparrow$ {\scriptsize $\pm$ " in table and r"\multicolumn{6}{c}{Hard}" in table
    packages = [word.rstrip(",") for word in table.splitlines()[0].split() if word[0] == "\\"]
    lines = [r"\documentclass{article}", *packages, r"\begin{document}", table, r"\end{document}"]
    Path("paper.tex").write_text("\n".join(lines), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape"]
    done = subprocess.run([*command, "paper.tex"], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    log = Path("paper.log").read_text(errors="replace").replace("\n", "")
    assert "gbsnu" in log and "Missing character" not in log and "Overfull" not in log
