import json
from pathlib import Path

import pytest

from harness.cases import Case
from harness.prompting.prompter import Prompter
from harness.prompting.templates import find_template
from tests.loopback import prompt_of, rows


def write(text, name="mine"):
    Path("prompts").mkdir(exist_ok=True)
    Path(f"prompts/{name}.j2").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", ["default", "definitions"])
def test_prompts_run_from_charges_over_demonstrations_to_the_case(demo, name, language):
    case = Case("1", "<b>{{ 7 * 7 }}</b> & 'x'\n  {% raw %}", ("Ann", "{{ Bo }}"))
    shown = demo.splits["train"][:2]
    (message,) = Prompter(find_template(name, language), demo).messages(case, shown)
    parts = [
        demo.charge_names[-1],
        shown[0].case.facts,
        shown[1].case.facts,
        case.facts,
        "{{ Bo }}",
    ]
    places = [message["content"].index(part) for part in parts]
    assert places == sorted(places)
    assert (demo.charges[0].definition[:30] in message["content"]) == (name == "definitions")


def test_facts_are_cut_only_on_request(demo):
    write("{{ case.facts }}")
    prompter = Prompter(find_template("mine", "en"), demo, fact_tokens=5)
    assert (
        prompter.messages(Case("1", "Ann 于2019年, stole it"), [])[0]["content"] == "Ann 于2019年,"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{{ case.fact }}", 'mine.j2, line 2: "fact" is not defined. Did you mean "facts"?'),
        ("{{ charge_name }}", 'Did you mean "charge_names"?'),
        ("{{ case.charges }}", '"charges" is not defined'),
        ("\n\n{% for x in %}", "mine.j2, line 3"),
        ("{{ case.__class__.__mro__ }}", "unsafe"),
        ("{{ demonstrations.clear() }}", "unsafe"),
        ("{% include 'other' %}", "cannot include"),
        ("Which charge?", "leaves out the facts of the case"),
        ("{{ case.facts }}", "leaves out the facts of demonstration 1"),
        (
            "{% for d in demonstrations %}{{ d.facts }}{% endfor %}{{ case.facts }}",
            "leaves out the answer of demonstration 1",
        ),
        (
            "{% for d in demonstrations[:2] %}{{ d }}{% endfor %}{{ case.facts }}",
            "of demonstration 3",
        ),
    ],
)
def test_a_broken_template_is_refused_before_any_request(cli, server, text, message):
    write(text)
    assert message in cli("prompts", "check", "mine", status=2)
    run = ["run", "--suite", "llm-fewshot", "--template", "mine", *server.flags]
    assert message in cli(*run, status=2)
    assert not server.bodies


def test_copy_edit_preview_and_run_side_by_side(cli, server):
    cli("prompts", "copy", "default", "mine")
    path = Path("prompts/mine.en.j2")
    edited = "{% set system %}You are a judge.{% endset %}\n" + path.read_text(encoding="utf-8")
    path.write_text(edited, encoding="utf-8")
    assert "already exists" in cli("prompts", "copy", "default", "mine", status=2)
    assert "mine.en" in cli("prompts", "list")
    assert "works on all 16 cases" in cli("prompts", "check", "mine")
    shown = cli("prompts", "show", "mine", "--split", "dev", "--method", "similar-2", "--json")
    templates = ["--template", "default", "--template", "mine"]
    cli("run", "--split", "dev", "--method", "similar-2", *templates, *server.flags)
    messages = json.loads(shown.splitlines()[0])
    assert messages[0] == {"role": "system", "content": "You are a judge."}
    assert messages in [body["messages"] for body in server.bodies]
    by_template = {row["template"]: row["run"] for row in rows()}
    record = Path("results/runs", by_template["mine.en"], "run.json").read_text(encoding="utf-8")
    assert json.loads(record)["details"]["template_text"] == edited
    assert "no clear difference" in cli("compare", *by_template.values())


def test_an_edit_takes_effect_on_the_next_run(cli, server):
    cli("run", *server.flags)
    write("Changed.\nFacts: {{ case.facts }}", "default.en")
    cli("run", *server.flags)
    assert prompt_of(server.bodies[-1]).startswith("Changed.")
    assert (len(server.bodies), len(rows())) == (32, 2)
