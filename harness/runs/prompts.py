"""The prompts of an evaluation: each template under each method, for each case."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.cases import Case, Dataset, Example
from harness.progress import note
from harness.prompting.demonstrations import Demonstrations, Method, training_pool
from harness.prompting.prompter import Prompter
from harness.prompting.templates import Message, find_template
from harness.runs.benchmark import require_charges
from harness.runs.settings import Plan


@dataclass(frozen=True, eq=False)
class Condition:
    """What one row of the leaderboard asks of a model."""

    prompter: Prompter
    method: Method


class Prompts:
    def __init__(
        self, plan: Plan, dataset: Dataset, cases: Sequence[Case], originals: Sequence[Case] = ()
    ) -> None:
        """Where `cases` are perturbed, demonstrations are chosen for their `originals`."""
        require_charges(dataset)
        settings = plan.settings
        language = settings.language or dataset.language
        templates = [find_template(n, language) for n in settings.template or ["default"]]
        prompters = {t.path: Prompter(t, dataset, settings.fact_tokens) for t in templates}
        methods = _methods(plan, dataset)
        self.dataset = dataset
        self.cases = cases
        self.conditions = [Condition(p, method) for p in prompters.values() for method in methods]
        self._demonstrations = Demonstrations(dataset, originals or cases, methods, settings.seed)

    def demonstrations(self, condition: Condition, position: int, lost: int = 0) -> list[Example]:
        """The least similar, or the last drawn, are the first to be lost."""
        method = condition.method
        return self._demonstrations.of(position, method)[: method.count - lost]

    def messages(self, condition: Condition, position: int, lost: int = 0) -> list[Message]:
        shown = self.demonstrations(condition, position, lost)
        return condition.prompter.messages(self.cases[position], shown)

    def check(self) -> None:
        """Find a template's faults before anything is spent."""
        longest = max(self.conditions, key=lambda condition: condition.method.count).method
        for condition in self.conditions:
            condition.prompter.check(self.cases[0], self.demonstrations(condition, 0))
            if condition.method == longest:
                for position in range(len(self.cases)):
                    self.messages(condition, position)


def _methods(plan: Plan, dataset: Dataset) -> list[Method]:
    methods = list(dict.fromkeys(map(Method.parse, plan.settings.method or ["zero-shot"])))
    possible = [method for method in methods if not method.count or training_pool(dataset)]
    if plan.methods_are_named or not possible:
        return methods
    if skipped := [str(method) for method in methods if method not in possible]:
        note(f"{dataset.name} has no training split, so these are skipped: {', '.join(skipped)}.")
    return possible
