"""Finding a template's faults before anything is spent."""

from collections.abc import Sequence
from dataclasses import replace

from harness.cases import Case, Example
from harness.errors import InputError
from harness.prompting.templates import Message
from harness.strategies.driver.attempt import run_strategy
from harness.strategies.driver.llm import Brief


async def rehearse(brief: Brief) -> list[tuple[str, list[Message]]]:
    """Each step's name and messages."""
    _, notes = await run_strategy(brief)
    return [(e.question.step, e.question.messages) for e in notes.exchanges]


async def check_shown(brief: Brief) -> None:
    """Refuse a template that would not measure what its row says.

    A part counts as shown if changing it changes a prompt, so filters are free to reshape it.
    """
    path, prompts = brief.condition.prompter.template.path, await rehearse(brief)

    async def hides(case: Case, demonstrations: Sequence[Example]) -> bool:
        return prompts == await rehearse(replace(brief, case=case, demonstrations=demonstrations))

    shown = brief.demonstrations
    if await hides(_with_other_facts(brief.case), shown):
        raise InputError(
            f"{path}: the prompt leaves out the facts of the case. Add {{{{ case.facts }}}}."
        )
    for position, example in enumerate(shown):
        changes = {
            "facts": replace(example, case=_with_other_facts(example.case)),
            "answer": replace(example, charges=dict.fromkeys(example.charges, ("?",))),
        }
        hidden = [
            part
            for part, changed in changes.items()
            if await hides(brief.case, [*shown[:position], changed, *shown[position + 1 :]])
        ]
        # After the first, a demonstration may serve only to suggest its charges.
        if hidden and not (position and hidden == ["facts"]):
            raise InputError(
                f"{path}: the prompt leaves out the {hidden[0]} of demonstration {position + 1}. "
                f"Show {{{{ demonstration.{hidden[0]} }}}} inside "
                "{% for demonstration in demonstrations %}, or use --method zero-shot."
            )
    if brief.shortlist and prompts == await rehearse(replace(brief, shortlist=("?",))):
        raise InputError(f"{path}: the prompt leaves out the candidates. Show charge_names in it.")


def _with_other_facts(case: Case) -> Case:
    return replace(case, facts=f"Other {case.facts} other")
