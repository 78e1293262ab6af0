import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness.cases import Example, Prediction, Span
from harness.datasets import load_dataset
from harness.datasets.splits import sample
from harness.runs.info import RunInfo
from harness.runs.results import read_runs
from harness.runs.writing import write_run
from tests.loopback import completion, prompt_of
from tests.reporting.page.awkward import FACTS, MARKUP

COMMITTED = Path(__file__).parents[3] / "results/runs"
EVERY_CELL = """async () => {
  const found = {};
  document.body.hidden = true; // laying out each list would take most of the time
  for (const cell of document.querySelectorAll("#confusion svg a")) {
    const moved = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    cell.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    await moved;
    for (let more; (more = document.querySelector(".more")); ) more.click();
    const ids = [...document.querySelectorAll(".case b")].map((id) => id.textContent);
    const counted = parseInt(document.querySelector("[role=status]").textContent);
    found[cell.querySelector("title").textContent] = [counted, ids.sort()];
  }
  return found;
}"""


@pytest.mark.parametrize("name", ["aci_test_joint-aci_trained_1*", "lawbench_test_gpt-4_*"])
def test_every_cell_lists_the_cases_that_it_counted(real_data, results, opened, name):
    [folder] = COMMITTED.glob(name)
    shutil.copytree(folder, results / "runs" / folder.name)
    [run] = read_runs(results)
    named = [*list(run.metrics.charges)[:24], "(none)"]
    cells = {}
    examples = run.examples(load_dataset(run.info.source))
    for example, answer in zip(examples, run.predictions(), strict=True):
        gold, given = set(example.charges[""]), set(answer.charges[""])
        pairs = [(hit, hit) for hit in gold & given if hit in named]
        if gold != given:
            pairs += [
                (a, b) for a in gold - given or ["(none)"] for b in given - gold or ["(none)"]
            ]
        for pair in pairs:
            cell = " → ".join(charge if charge in named else "(other)" for charge in pair)
            cells.setdefault(cell, []).append(answer.id)
    expected = {f"{cell}: {len(ids)}": [len(ids), sorted(set(ids))] for cell, ids in cells.items()}
    assert len(expected) > 40
    page = opened(run)
    expect(page.locator("#confusion svg a")).to_have_count(len(expected))
    assert page.evaluate(EVERY_CELL) == expected


def test_cases_are_filtered_and_opened_and_markup_stays_text(awkward_run, opened):
    page = opened()
    page.locator(".measured").get_by_role("link", name=MARKUP).click()
    page.locator("#errors h2 a").click()
    listed = page.locator(".case b")
    expect(listed).to_have_text(["swapped", "off", "cut"])
    expect(page.locator(".facts")).to_have_text(FACTS + "swapped")
    expect(page.locator("mark")).to_have_text(["甲持刀", "抢劫", "。"])
    page.get_by_label("Of", exact=True).select_option("2")
    expect(page.locator("mark")).to_have_text(["抢劫。"])
    expect(page.locator(".missed")).to_have_text(["抢劫罪 missed", "__proto__ missed"])
    expect(page.locator(".added")).to_have_text(["__proto__ added", "抢劫罪 added"])
    listed.nth(1).click()
    expect(page.locator(".reply")).to_contain_text(f"off {MARKUP}")
    expect(page.locator("article table")).to_contain_text(f"off-list: {MARKUP}")
    expect(page.locator(".demonstration p")).to_have_text(FACTS + "shown")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.get_by_label("Kind").select_option("cut_off")
    expect(listed).to_have_text(["cut"])
    page.locator("#confusion").get_by_label("抢劫罪 → __proto__: 1").click()
    expect(listed).to_have_text(["swapped"])
    page.locator("#confusion a", has_text="抢劫罪 → (none): 2").press("Enter")
    expect(page.locator("#cases h2")).to_be_focused()
    expect(listed).to_have_text(["off", "cut"])
    expect(page.get_by_role("status")).to_have_text("2 defendants in 2 of 4 cases")
    page.get_by_label("Matrix cell").select_option("")
    page.get_by_label("Predicted").select_option("(none)")
    expect(listed).to_have_text(["off", "cut"])


def test_a_demonstration_that_has_since_been_edited_is_not_shown(awkward_run, opened):
    train = Path("own/train.jsonl")
    train.write_text(train.read_text("utf-8").replace("bold", "edited"), "utf-8")
    page = opened(awkward_run)
    expect(page.locator("article .gap")).to_contain_text("no longer those of this run")
    expect(page.locator(".demonstration")).to_have_text("Case shown")


def test_a_shuffled_case_says_who_was_shown_as_whom(server, cli, demo, results, opened):
    server.respond = lambda body, request: completion("Everyone: theft")
    cli("run", "--perturb", "shuffle", "--method", "zero-shot", *server.flags)
    [run] = read_runs(results)
    cases = {one.case.id: one.case for one in demo.splits["test"] if len(one.case.defendants) == 2}
    prompts = {line.id: line.messages[-1]["content"] for line in run.transcript()}
    swapped = next(case for case in cases.values() if case.facts not in prompts[case.id])
    first, second = swapped.defendants
    page = opened(run, case=swapped.id)
    expect(page.locator(".swap")).to_contain_text(f"{first} as {second}, {second} as {first}")


def test_each_charges_evidence_has_a_colour_and_an_id_finds_one_case(results, tmp_path, opened):
    records = ({"id": n, "facts": f"In 2019, case {n}.", "charges": ["a"]} for n in ("2", "201"))
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, records)))
    examples = load_dataset(tmp_path).splits["test"]
    evidence = {"": tuple(Span(n, n + 1, f"charge {n}") for n in range(7))}
    answers = [Prediction(one.case.id, one.charges, evidence=evidence) for one in examples]
    page = opened(write_run(results, RunInfo("own", str(tmp_path), "test", "m"), examples, answers))
    page.get_by_label("Case id").fill("201")
    expect(page.locator(".case b")).to_have_text(["201"])
    expect(page.locator(".key span")).to_have_text([f"charge {n}" for n in range(7)])
    colours = page.locator("mark").evaluate_all("all => all.map((one) => one.style.background)")
    assert len(set(colours)) == 7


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
    page.get_by_label("Text", exact=True).fill(first.facts[:40])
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
    page.locator(".measured a").click()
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
    expect(page.locator("#confusion path[aria-label]")).to_have_count(6)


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
    assert not any("持刀".encode() in path.read_bytes() for path in results.glob("report/data/*"))


def test_someone_elses_report_folder_is_left_alone(store, cli, results):
    assert "no runs" in cli("report", status=2)
    store()
    (results / "report").mkdir()
    (results / "report/thesis.tex").touch()
    assert "not a report" in cli("report", status=2)
    assert (results / "report/thesis.tex").exists()
