import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness import api
from harness.runs.results import find_run
from tests.reporting.page.awkward import MARKUP


@pytest.fixture
def curve(store):
    """Zero-shot, similar-1, and three seeds of fixed-1 that all score the same."""
    store("qwen", 3, method="zero-shot", settings={"train_hash": None})
    store("qwen", 5, method="similar-1", settings={"train_hash": "a", "retriever": "bm25"})
    pool = {"train_hash": "a"}
    return [store("qwen", 4, method="fixed-1", seed=seed, settings=pool) for seed in range(3)]


def test_the_leaderboard_sorts_filters_and_draws_curves(curve, store, opened):
    store("part", right=14, method="trained", variant="no-verifier")
    best = store("best", right=12, method="trained", cost_per_1000=0.5)
    store("cheat", right=16, method="trained", variant="oracle")
    page = opened()
    models = page.locator(".measured tbody a")
    seeds = ["seed 0", "seed 1", "seed 2"]
    expect(models).to_have_text(["best", "qwen", *seeds, "qwen", "part", "cheat"])
    expect(page.locator(".measured tr", has_text="3 seeds")).to_contain_text("25.0± 0.0")
    page.get_by_label("Seeds").select_option("each")
    expect(models).to_have_text(["best", *["qwen"] * 5, "part", "cheat"])
    expect(page.locator(".measured .standing")).to_have_text(["ablation", "oracle"])
    page.get_by_role("button", name="Macro-F1").click()
    expect(models).to_have_text([*["qwen"] * 5, "best", "part", "cheat"])
    page.get_by_label("Filter").fill("qwen SIMILAR")
    expect(models).to_have_text(["qwen"])
    page.get_by_label("Score").select_option("case_acc")
    page.get_by_role("link", name="Curves").click()
    expect(page.locator("figure")).to_contain_text("best measured: 75.0, best")
    for seed, run in enumerate(curve):
        page.get_by_label(f"fixed-1, seed {seed}: 25.0").click()
        expect(page).to_have_title(run.name)
        page.go_back()
    page.get_by_label("Filter").fill("")
    page.get_by_role("link", name="Cost").click()
    page.get_by_label("best: 75.0 at a cost of 0.5").click()
    expect(page).to_have_title(best.name)
    page.get_by_role("link", name="Leaderboard").click()
    expect(page.get_by_label("Score", exact=True)).to_have_value("case_acc")
    page.get_by_role("link", name="Scores").click()
    page.get_by_label("Dataset").select_option("mud test")
    page.get_by_label("Subset").select_option("hard")
    expect(page.locator(".published tbody").last).to_contain_text("78.4")
    expect(page.locator(".published .hint")).to_contain_text("* uses extracted crime elements")


def test_every_choice_survives_a_link_a_reload_and_back(store, demo_cases, opened):
    store("alpha", right=2)
    store("beta", right=12)
    store("newest", dataset="zoo", limit=4)
    page = opened()
    expect(page.get_by_label("Dataset")).to_have_value("zoo test")
    page.get_by_label("Dataset").select_option("demo test")
    page.get_by_label("Subset").select_option("hard")
    page.get_by_label("Filter").press_sequentially("demo")
    page.get_by_role("button", name="Model").press("Enter")
    expect(page.get_by_role("button", name="Model")).to_be_focused()

    def is_the_board_as_left():
        expect(page.locator(".measured tbody a")).to_have_text(["alpha", "beta"])
        expect(page.locator(".measured h2")).to_contain_text("demo test, hard")
        expect(page.get_by_label("Filter")).to_have_value("demo")

    page.reload()
    is_the_board_as_left()
    page.get_by_role("link", name="beta").click()
    page.get_by_label("Kind").focus()
    page.get_by_label("Kind").select_option("error")
    expect(page.get_by_label("Kind")).to_be_focused()
    page.locator(".case").last.press("Enter")
    expect(page.locator(".case").last).to_be_focused()
    link, title = page.url, page.locator("article h3")
    page.go_back()
    expect(title).to_have_text(f"Case {demo_cases[12].case.id}")
    page.go_back()
    expect(page.locator(".case")).to_have_count(16)
    page.go_back()
    is_the_board_as_left()
    page.goto("about:blank")
    page.goto(link)
    expect(title).to_have_text(f"Case {demo_cases[15].case.id}")
    expect(title).to_be_in_viewport()
    expect(page.locator(".case")).to_have_count(4)
    page.goto(link.replace("beta", "gone"))
    expect(page.locator("main")).to_contain_text('no run "demo_test_gone')
    expect(page.locator("table")).to_have_count(0)


def test_an_old_tab_never_shows_another_runs_cases(store, cli, opened):
    kept, dropped = store("kept", right=3), store("dropped", right=5)
    page = opened()
    expect(page.locator(".measured a")).to_have_count(2)
    shutil.rmtree(dropped.path)
    store("another", right=16)
    cli("report")
    page.evaluate("(name) => (location.hash = `run=${name}&kind=right`)", kept.name)
    expect(page.locator(".case")).to_have_count(3)
    page.evaluate("(name) => (location.hash = `run=${name}`)", dropped.name)
    expect(page.locator("main")).to_contain_text("Reload the page")


def test_a_phone_shows_names_beside_scores_and_charts_at_full_height(curve, store, opened):
    for number in range(8):
        last = store(f"organisation/{'LongName' * 8}{number}", right=0)
    page = opened()
    page.set_viewport_size({"width": 390, "height": 500})

    def fits(selector):
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    row = page.locator(".measured tbody tr").last
    row.evaluate("(row) => row.scrollIntoView({ block: 'end' })")
    for part in (row.locator("a"), row.locator("td:visible b")):
        expect(part).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".measured tbody tr").first).not_to_be_in_viewport()
    expect(page.get_by_role("button", name="Macro-F1")).to_be_in_viewport()
    fits("table")
    page.get_by_role("link", name="Curves").click()
    fits(".chart svg")
    box = page.locator(".chart svg").bounding_box()
    assert box["height"] > 250 and box["x"] + box["width"] <= 390
    page.evaluate("(name) => (location.hash = `run=${name}`)", last.name)
    fits("#confusion svg")
    page.get_by_label("Side by side with").select_option(curve[0].name)
    fits(".sides")


def test_two_runs_side_by_side_and_the_cascade_that_they_would_make(
    cli, demo_cases, results, opened
):
    def write(name, lines):
        Path(name).write_text("\n".join(map(json.dumps, lines)))

    def reply(one, is_right):
        charges = one.charges if is_right else dict.fromkeys(one.charges, ("arson", "theft"))
        return {"id": one.case.id, "reply": json.dumps(charges | {MARKUP: []})}

    numbered = list(enumerate(demo_cases))
    write("b.jsonl", [reply(one, n % 4 != 0) for n, one in numbered])
    write("c.jsonl", [reply(one, n >= 6) for n, one in numbered])

    def unsure(n, one):
        charges = one.charges if n >= 6 else dict.fromkeys(one.charges, ("theft",))
        sure = dict.fromkeys(one.charges, ((n + 1) / 17) ** (1 / len(one.charges)))
        return {"id": one.case.id, "charges": charges, "confidence": sure}

    write("a.jsonl", [unsure(n, one) for n, one in numbered])
    for name in "abc":
        cli("score", f"{name}.jsonl", "--dataset", "demo", "--name", f"run-{name}")
    a, b, c = (find_run(results, f"run-{name}") for name in "abc")
    page = opened(c, versus=b.name)
    expect(page.locator(".case b")).to_have_text(
        [demo_cases[n].case.id for n in (1, 2, 3, 5, 8, 12)]
    )
    page.get_by_label("Where").select_option("a")
    expect(page.locator(".case b")).to_have_text([demo_cases[n].case.id for n in (8, 12)])
    replies = [reply(demo_cases[8], is_right)["reply"] for is_right in (True, False)]
    expect(page.locator(".reply")).to_have_text(replies)
    expect(page.locator("#escalation")).to_contain_text("Neither run gives a confidence")

    page.get_by_label("A", exact=True).select_option(a.name)
    point = page.locator("#escalation tbody tr").nth(5).locator("td")
    below, share, _ = (point.nth(column).text_content() for column in range(3))
    cli("run", "--model", "file/a.jsonl", "--escalate", "file/b.jsonl", "--below", below)
    [cascade] = api.leaderboard().query("escalated > 0 and subset == 'all'").itertuples()
    assert share == f"{cascade.escalated:.1f}" == "43.8"
    for metric in ("acc", "macro_p", "macro_r", "macro_f1", "case_acc"):
        page.get_by_label("Score", exact=True).select_option(metric)
        expect(point.last).to_have_text(f"{getattr(cascade, metric):.1f}")
    expect(page.locator("#escalation svg")).to_contain_text("B alone: 75.0")


def test_the_scores_only_report_is_one_file_with_nothing_private(
    awkward_run, store, cli, tab, tmp_path
):
    for number in (1, 2):
        settings = {
            "backend": "openai",
            "endpoint": f"http://private-{number}",
            "max_tokens": number,
        }
        store(
            "hf//home/private/model",
            number,
            settings=settings,
            details={"command": "private"},
            variant="retriever-dense//private/encoder",
        )
    cli("report", "--scores-only", "sent/scores.html")
    [page] = Path("sent").iterdir()
    text = page.read_text("utf-8")
    for secret in ("持刀", "甲", 'swapped"', "private-", "/private", '"private', tmp_path.name):
        assert secret not in text
    tab.goto(page.resolve().as_uri())
    expect(tab.locator(".measured a")).to_have_text(["hf/model"] * 2)
    expect(tab.locator(".measured tbody")).to_contain_text("max tokens 2")
    tab.get_by_label("Dataset").select_option("own test")
    tab.locator(".measured a").click()
    expect(tab.locator("#errors h2")).to_have_text("Errors: 5 of 8 defendants")
    expect(tab.locator("#confusion svg")).to_contain_text("抢劫罪")
    expect(tab.locator("#confusion a, #cases, main img")).to_have_count(0)
    assert "must end in .html" in cli("report", "--scores-only", "own/test.jsonl", status=2)
