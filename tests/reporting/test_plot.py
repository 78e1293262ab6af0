import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.reporting.charts.cost import HEIGHT
from harness.runs.results import read_runs
from tests.scoring.builders import example

AWKWARD = ["<b>&amp;\"'</svg>", "datum.x['a'] + {{b}}", "__proto__", "constructor", "(none)"]
NO_FONT_HAS = "\U00018b00"  # Khitan


def texts(path):
    return [text for text in ElementTree.parse(path).getroot().itertext() if text.strip()]


@pytest.fixture
def with_charges(store):
    def write(*charges):
        cases = [example(number, A="x") for number in range(len(charges))]
        for case, charge in zip(cases, charges, strict=True):
            case.charges["A"] = (charge,)
        return store("<i>model\x1b", right=1, examples=cases).name

    return write


def test_names_stay_text_in_a_figure(with_charges, cli):
    cli("plot", "confusion", with_charges(*AWKWARD, "a\nb\ud83d"), "--out", "figure.svg")
    written = texts("figure.svg")
    assert all(written.count(name) >= 2 for name in [*AWKWARD, "a b\\ud83d"])
    assert "href" not in Path("figure.svg").read_text("utf-8")
    assert "<i>model\\x1b" in written


def test_chinese_labels_reach_each_format(with_charges, cli):
    run = with_charges("盗窃罪", "诈骗罪")
    if "No font" in cli("plot", "confusion", run, "--out", "figure.svg"):
        pytest.skip("needs a Chinese font")
    assert "盗窃罪" in texts("figure.svg")
    cli("plot", "confusion", run, "--out", "paper/figure.PDF")
    assert b"/FontFile" in Path("paper/figure.PDF").read_bytes()  # embedded, as publishers ask
    cli("plot", "confusion", run, "--out", "figure.png")
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_font_gives_an_error_and_no_empty_boxes(with_charges, cli):
    run = with_charges("théft", NO_FONT_HAS)
    printed = cli("plot", "confusion", run, "--out", "figure.pdf", status=2)
    assert f'No font here can draw "{NO_FONT_HAS}"' in printed
    assert not Path("figure.pdf").exists()
    assert "may not fit" in cli("plot", "confusion", run, "--out", "figure.svg")


def test_curves_are_chosen_by_dataset_and_model(store, cli):
    assert "nothing to draw" in cli("plot", "curves", "--out", "a.svg", status=2)
    for dataset, model in (("one", "qwen"), ("one", "llama"), ("two", "qwen")):
        store(model, 2, dataset=dataset, method="zero-shot")
        store(model, 4, dataset=dataset, method="similar-2")
    store("svm", 12, dataset="one", method="trained")
    assert "--dataset two --split test" in cli("plot", "curves", "--out", "a.svg", status=2)
    assert "must end in" in cli("plot", "curves", "--out", "a.jpg", status=2)
    chosen = ["--dataset", "one", "--model", "QWEN", "--metric", "case_acc"]
    cli("plot", "curves", *chosen, "--out", "a.svg")
    written = texts("a.svg")
    assert {"qwen", "Case accuracy (%)", "ceiling", "best measured: 75.0, svm"} <= set(written)
    assert "llama" not in written
    assert "similar-2: 25.0" in Path("a.svg").read_text()


def test_cost_is_drawn_for_the_standard_runs_that_have_one(store, cli):
    store("unpriced")
    cli("train", "bm25-vote", "--name", "vote")
    cli("run", "--model", "trained/vote")
    assert "--price" in cli("plot", "cost", "--out", "a.svg", status=2)
    for model, right, cost in (("dear", 16, 40.0), ("gift", 0, 0.0), ("hub/<b>&amp;", 8, 0.25)):
        store(model, right, cost_per_1000=cost, decode="free")
    store("cheat", variant="oracle", cost_per_1000=1.0)
    cli("plot", "cost", "--metric", "case_acc", "--out", "a.svg")
    legend = [text for text in texts("a.svg") if text[1:3] == ". "]
    assert legend == ["1. vote, trained", "2. gift", "3. <b>&amp;", "4. dear"]
    assert "Cost of 1,000 cases, logarithmic" in texts("a.svg")
    places = re.findall(r'translate\(10,([\d.]+)\)"[^>]*>\d\. ', Path("a.svg").read_text())
    assert len(places) == 4 and min(map(float, places)) > HEIGHT  # the key is under the chart
    assert "dear: 100.0 at a cost of 40" in Path("a.svg").read_text()


def test_no_misprint_ablation_or_oracle_is_a_yardstick(store, results, cli):
    for method in ("zero-shot", "fixed-1"):
        store(dataset="mud", method=method)
    for right, variant in ((4, ""), (16, "no-verifier"), (16, "oracle"), (16, "shuffle")):
        store("ejudge", right, dataset="mud", method="trained", variant=variant)
    cli("plot", "curves", "--subset", "easy", "--metric", "macro_r", "--out", "a.svg")
    [plain] = (
        run for run in read_runs(results) if run.info.method == "trained" and not run.info.variant
    )
    recall = plain.metrics.subsets["easy"].values["macro_r"]
    assert recall < 100
    assert [text for text in texts("a.svg") if text.startswith("best")] == [
        f"best measured: {recall:.1f}, ejudge",
        "best published: 86.3, EJudge*",
    ]
