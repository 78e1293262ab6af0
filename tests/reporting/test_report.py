import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.cases import Example, Prediction, Span
from harness.datasets import load_dataset
from harness.datasets.splits import sample
from harness.runs.info import RunInfo
from harness.runs.writing import write_run
from tests.loopback import completion, prompt_of, serving

MARKUP = '</script><img src=x onerror="document.title=1"><b>bold</b>'
FACTS = f"𠮷😀甲持刀抢劫。{MARKUP}"


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(offline=True)


@pytest.fixture
def opened(tab, cli, results):
    """Build the report and open it from disk. The page may raise no error and reach no network."""
    faults = []
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))

    def open_report(run=None):
        cli("report")
        tab.goto((results / "report/index.html").as_uri() + (f"#run={run.name}" if run else ""))
        return tab

    yield open_report
    assert not faults


@pytest.fixture
def awkward_run(results, tmp_path):
    """Markup wherever text can go, and one case for each kind of error."""
    folder = tmp_path / "own"
    folder.mkdir()
    defendants = [{"name": "甲", "charges": ["抢劫罪"]}, {"name": MARKUP, "charges": ["__proto__"]}]
    for split, ids in (("train", ["shown"]), ("test", ["right", "swapped", "off", "cut"])):
        cases = [{"id": n, "facts": FACTS + n, "defendants": defendants} for n in ids]
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, cases)), encoding="utf-8")
    examples = load_dataset(folder).splits["test"]
    gold = examples[0].charges
    predictions = [
        Prediction("right", gold),
        Prediction(
            "swapped",
            {"甲": gold[MARKUP], MARKUP: gold["甲"]},
            evidence={"甲": (Span(2, 7, "act"),), MARKUP: (Span(5, 8, "act"),)},
        ),
        Prediction("off", {**gold, "甲": ()}, {"甲": (MARKUP,)}),
        Prediction.empty(examples[3].case, "cut_off"),
    ]
    line = {"messages": [{"role": "user", "content": FACTS}], "demonstrations": ["shown"]}
    lines = [
        json.dumps(line | {"id": p.id, "reply": f"{p.id} {MARKUP}\ud83d"}) for p in predictions
    ]
    transcript = tmp_path / "transcript"
    transcript.write_text("\n".join(lines), encoding="utf-8")
    info = RunInfo(
        "own", str(folder), "test", MARKUP, "fixed-1", template="t", details={"text": MARKUP}
    )
    return write_run(results, info, examples, predictions, transcript)


def test_the_leaderboard_sorts_filters_and_draws_curves(store, opened):
    for right, method in enumerate(["zero-shot", "fixed-1", "similar-1"], 3):
        pool = None if method == "zero-shot" else "a"
        retriever = "bm25" if method == "similar-1" else None
        store("llm", right, method=method, settings={"train_hash": pool, "retriever": retriever})
    store("part", right=14, method="trained", variant="no-verifier")
    store("best", right=12, method="trained")
    store("cheat", right=16, method="trained", variant="oracle")
    page = opened()
    models = page.locator(".measured tbody a")
    expect(models).to_have_text(["best", "llm", "llm", "llm", "part", "cheat"])
    expect(page.locator(".measured .standing")).to_have_text(["ablation", "oracle"])
    expect(page.locator("figure")).to_have_count(1)
    expect(page.locator(".legend")).to_contain_text("best trained, measured: best 75.0")
    expect(page.locator("svg .similar title")).to_have_text(["similar-1: 31.2", "zero-shot: 18.8"])
    expect(page.locator("svg .ceiling")).to_have_count(2)
    page.get_by_role("button", name="Macro-F1").click()
    expect(models).to_have_text(["llm", "llm", "llm", "best", "part", "cheat"])
    page.get_by_label("Filter").fill("SIMILAR")
    expect(models).to_have_text(["llm"])
    page.get_by_label("Filter").fill("")
    page.get_by_label("Dataset").select_option("mud · test")
    page.get_by_label("Subset").select_option("hard")
    expect(models).to_have_count(0)
    expect(page.locator(".published tbody").last).to_contain_text("78.4")


def test_cases_are_filtered_and_opened_and_markup_stays_text(awkward_run, opened):
    page = opened()
    page.get_by_role("link", name=MARKUP).click()
    listed = page.locator(".case b")
    expect(listed).to_have_text(["swapped", "off", "cut"])
    expect(page.locator(".facts")).to_have_text(FACTS + "swapped")
    expect(page.locator("mark")).to_have_text(["甲持刀", "抢劫", "。"])
    page.get_by_label("Of", exact=True).select_option("1")
    expect(page.locator("mark")).to_have_text(["抢劫。"])
    listed.nth(1).click()
    expect(page.locator(".reply")).to_contain_text(f"off {MARKUP}")
    expect(page.locator("article table")).to_contain_text(f"off-list: {MARKUP}")
    expect(page.locator(".demonstration p")).to_have_text(FACTS + "shown")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.get_by_label("Kind").select_option("cut_off")
    expect(listed).to_have_text(["cut"])
    page.get_by_title("抢劫罪 → __proto__: 1").click()
    expect(listed).to_have_text(["swapped"])
    page.get_by_title("抢劫罪 → (none): 2").click()
    expect(listed).to_have_text(["off", "cut"])


@pytest.fixture
def server():
    """Playwright holds this thread's event loop, so the server is started from another."""
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        yield pool.submit(stack.enter_context, serving(None)).result()


def test_a_case_shows_every_step(server, cli, demo, opened):
    first = sample(demo.splits["test"], 3)[0].case

    def respond(body, request):
        if first.facts[:40] in prompt_of(body) and MARKUP not in prompt_of(body):
            return completion(f"Notes. {MARKUP}")
        return completion("Everyone: theft")

    server.respond = respond
    cli("train", "bm25-vote", "--name", "m")
    second = ["--escalate", "openai/mock", "--below", "1", "--base-url", server.url]
    asking = ["--strategy", "elements", "--candidates", "similar:2", "--samples", "2"]
    cli("run", "--limit", 3, "--model", "trained/m", *second, *asking)
    page = opened()
    expect(page.locator(".measured tbody")).to_contain_text("elements · ")
    expect(page.locator(".measured tbody")).to_contain_text("% escalated")
    page.locator(".measured tbody a").click()
    page.get_by_label("Kind").select_option("")
    page.get_by_label("Id or text").fill(first.facts[:40])
    expect(page.locator(".history")).to_contain_text("Escalated")
    expect(page.locator(".shortlist")).to_contain_text("Shortlist (")
    steps = page.locator(".steps h4")
    expect(steps).to_contain_text(["extractsample 1 · openai/mock", "judgesample 1"])
    expect(steps.last).to_contain_text("sample 2")
    expect(page.locator(".steps > li > pre").first).to_have_text(f"Notes. {MARKUP}")
    expect(page.locator(".steps details pre").last).to_contain_text(MARKUP)
    expect(page.locator("main img, main script")).to_have_count(0)


def test_abandoned_steps_and_likelihoods_are_shown(store, demo_cases, opened):
    asked = {"step": "answer", "model": "m", "sample": None, "messages": [], "reply": ""}
    steps = [
        asked | {"defendant": None, "outcome": "filtered", "abandoned": True},
        asked | {"defendant": MARKUP, "outcome": "answered"},
    ]
    steps[1]["likelihoods"] = [["theft", -2.5], [MARKUP, -0.25]]
    line = {"id": demo_cases[0].case.id, "messages": [], "demonstrations": [], "reply": "{}"}
    line |= {"steps": steps, "events": ["replaced"]}
    page = opened(store(right=0, reply=json.dumps(line)))
    expect(page.locator(".history")).to_contain_text("A demonstration was replaced")
    expect(page.locator(".abandoned .warning")).to_have_text("filtered, abandoned")
    expect(page.locator(".steps h4").last).to_contain_text(f"about {MARKUP}")
    expect(page.locator(".steps td")).to_have_text([MARKUP, "-0.25", "theft", "-2.50"])


def test_scored_replies_are_filtered_by_how_they_were_read(cli, demo_cases, opened):
    prose = "Having weighed it all, I am inclined to think that this was most probably theft."
    replies = {one.case.id: json.dumps(one.charges) for one in demo_cases}
    replies[demo_cases[3].case.id] = prose
    lines = (json.dumps({"id": case, "reply": reply}) for case, reply in replies.items())
    Path("replies.jsonl").write_text("\n".join(lines), encoding="utf-8")
    cli("score", "replies.jsonl", "--dataset", "demo", "--name", "outside")
    page = opened()
    expect(page.locator(".measured tbody")).to_contain_text("1 case guessed")
    page.get_by_role("link", name="outside").click()
    page.get_by_label("Kind").select_option("")
    page.get_by_label("Read").select_option("form")
    expect(page.locator(".case")).to_have_count(15)
    page.get_by_label("Read").select_option("guessed")
    expect(page.locator(".case b")).to_have_text([demo_cases[3].case.id])
    expect(page.locator(".history")).to_contain_text("guessed")
    expect(page.locator("article summary")).to_have_text(["Raw reply"])
    expect(page.locator(".reply")).to_have_text(prose)


def test_scores_show_without_the_transcript_or_the_dataset(awkward_run, opened, tmp_path):
    (awkward_run.path / "transcript.jsonl").write_text("[]", encoding="utf-8")
    page = opened(awkward_run)
    expect(page.locator("article")).to_contain_text("transcript.jsonl: the file is missing or dam")
    (awkward_run.path / "transcript.jsonl").unlink()
    opened(awkward_run).reload()
    expect(page.locator("article")).to_contain_text("transcript is not here")
    shutil.rmtree(tmp_path / "own")
    opened(awkward_run).reload()
    expect(page.locator("#cases")).to_contain_text("show no cases")
    expect(page.locator("#errors h2")).to_have_text("Errors: 5 of 8 defendants")
    expect(page.locator(".matrix .hit")).to_have_count(2)


def test_a_run_without_labels_shows_its_predictions(results, tmp_path, opened):
    path = tmp_path / "new.jsonl"
    record = {"id": "1", "facts": "Ann took it.", "defendants": [{"name": "Ann"}]}
    path.write_text(json.dumps(record), encoding="utf-8")
    (tmp_path / "charges.jsonl").write_text('{"name": "theft"}', encoding="utf-8")
    path.rename(tmp_path / "test.jsonl")
    examples = load_dataset(tmp_path).splits["test"]
    assert examples == (Example(examples[0].case),)
    info = RunInfo("new", str(tmp_path), "test", "m")
    run = write_run(results, info, examples, [Prediction("1", {"Ann": ("theft",)})])
    page = opened()
    page.get_by_role("link", name=run.name).click()
    expect(page.locator("article table")).to_contain_text("theft")


def test_cases_that_changed_are_not_shown_beside_old_answers(store, demo_cases, cli):
    store(examples=[replace(one, case=replace(one.case, facts="old")) for one in demo_cases])
    assert "are not those" in cli("report")


def test_the_report_downloads_nothing(store, cli, monkeypatch):
    monkeypatch.setattr("pooch.retrieve", lambda *_, **__: pytest.fail("a download began"))
    store(dataset="mud", source="mud")
    assert "Runs on mud show no cases" in cli("report")


def test_a_new_report_keeps_nothing_of_a_deleted_run(awkward_run, store, cli, results):
    store()
    cli("report")
    shutil.rmtree(awkward_run.path)
    cli("report")
    assert not any(b"onerror=" in path.read_bytes() for path in results.glob("report/data/*"))


def test_someone_elses_report_folder_is_left_alone(store, cli, results):
    assert "no runs" in cli("report", status=2)
    store()
    (results / "report").mkdir()
    (results / "report/thesis.tex").touch()
    assert "not a report" in cli("report", status=2)
    assert (results / "report/thesis.tex").exists()
