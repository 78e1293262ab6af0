"""`harness prompts`"""

import argparse
import json
import re

from harness.cli.flags import add_flags, given
from harness.datasets import examples_of, read_text
from harness.errors import InputError, did_you_mean
from harness.prompting.prompter import estimate_tokens
from harness.prompting.templates import PACKAGED_FOLDER, available_templates, copy_template
from harness.runs.plan import make_plan
from harness.runs.settings import RunSettings

SHARED_FLAGS = (
    "dataset",
    "split",
    "method",
    "template",
    "strategy",
    "decode",
    "retriever",
    "candidates",
    "multi_label",
    "language",
    "fact_tokens",
    "seed",
    "models",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", help="show the templates").set_defaults(action=_list)
    copy = actions.add_parser("copy", help="put an editable copy in ./prompts")
    copy.add_argument("name", metavar="NAME", help="such as default, or default.zh alone")
    copy.add_argument("new_name", nargs="?", metavar="NEW_NAME", help="(default: the same name)")
    copy.set_defaults(action=_copy)
    show = actions.add_parser("show", help="print the exact messages of each step for one case")
    show.add_argument("--case", help="the case's id (default: the first case)")
    show.add_argument("--json", action="store_true", help="print the messages as JSON")
    check = actions.add_parser("check", help="render a template for every case, and report faults")
    for subparser, action in ((show, _show), (check, _check)):
        subparser.add_argument("name", nargs="?", metavar="TEMPLATE", help="(default: default)")
        add_flags(subparser, RunSettings, only=SHARED_FLAGS)
        subparser.set_defaults(action=action)


def execute(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _list(_: argparse.Namespace) -> None:
    for name, path in available_templates().items():
        comment = re.match(r"\{#(.*?)#\}", read_text(path))
        where = "packaged" if path.parent == PACKAGED_FOLDER else str(path)
        print(f"{name:<18} {where:<28} {comment[1].strip() if comment else ''}")


def _copy(args: argparse.Namespace) -> None:
    for path in copy_template(args.name, args.new_name):
        print(f"Wrote {path}")
    print(f"Edit it, then preview it with: harness prompts show {args.new_name or args.name}")


def _flags(args: argparse.Namespace) -> dict[str, object]:
    flags = given(args, RunSettings)
    return flags | {"template": [*filter(None, [args.name]), *flags.get("template", [])]}


def _show(args: argparse.Namespace) -> None:
    from harness.backends.loop import run_apart
    from harness.progress import printable
    from harness.runs.benchmark import load_with_notes
    from harness.runs.lineup import Lineup
    from harness.strategies.driver.checks import rehearse

    plan = make_plan(None, _flags(args))
    dataset = load_with_notes(plan.settings.dataset, plan.settings.language)
    cases = {e.case.id: e.case for e in examples_of(dataset, plan.settings.split)}
    case_id = args.case or next(iter(cases))
    if case_id not in cases:
        raise InputError(
            f'The {plan.settings.split} split of {dataset.name} has no case "{case_id}".'
            f"{did_you_mean(case_id, cases)} Check --case and --split."
        )
    lineup = Lineup(plan, dataset)
    for condition in lineup.conditions(plan.settings.decodes):
        (brief,) = lineup.briefs(condition, [cases[case_id]], plan.settings.seeds[0])
        for step, messages in run_apart(rehearse(brief)):
            if args.json:
                print(json.dumps(messages, ensure_ascii=False))
                continue
            text = "".join(message["content"] for message in messages)
            shown = "".join(f"--- {m['role']} ---\n{m['content']}\n" for m in messages) + (
                f"--- case {case_id}, {condition.prompter.template.name}, {condition.method}, step "
                f"{step}: {len(text):,} characters, about {estimate_tokens(text):,} tokens ---"
            )
            print("\n".join(map(printable, shown.split("\n"))))


def _check(args: argparse.Namespace) -> None:
    from harness.runs.running import Evaluation

    evaluation = Evaluation(make_plan("llm-fewshot", _flags(args)))
    count = len(evaluation.benchmarks[0].cases)
    conditions = evaluation.lineup.conditions()
    if any(condition.strategy.source is not None for condition in conditions):
        raise InputError("A strategy of yours needs real replies. Try it with run --limit 3.")
    methods = ", ".join(dict.fromkeys(str(condition.method) for condition in conditions))
    for name in dict.fromkeys(condition.prompter.template.name for condition in conditions):
        print(f"{name} works on all {count:,} cases, for {methods}.")
