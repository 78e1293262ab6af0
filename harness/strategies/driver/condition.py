"""What one row of the leaderboard asks of an LLM."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass

from harness.backends.options import Decode
from harness.cases import Language
from harness.errors import InputError
from harness.plugins import Function, Plugin, find_plugin
from harness.prompting.demonstrations import Method
from harness.prompting.prompter import Prompter
from harness.prompting.templates import Template, find_template

DIRECT = "direct"


@dataclass(frozen=True, eq=False)
class Condition:
    strategy: Plugin
    prompter: Prompter
    method: Method
    decode: Decode = "free"

    def __str__(self) -> str:
        return f"{self.strategy.name}, {self.prompter.template.name}, {self.method}, {self.decode}"


def pair_up(
    strategies: Sequence[str | Function], templates: Sequence[str], language: Language
) -> list[tuple[Plugin, Template]]:
    """Each strategy with the templates that are written for it, or else with its own."""
    given = {t.path: t for t in (find_template(name, language) for name in templates)}.values()
    specs = strategies or [template.strategy or DIRECT for template in given] or [DIRECT]
    pairs = []
    for strategy in map(_find_strategy, dict.fromkeys(specs)):
        takes_plain = strategy.name == DIRECT or strategy.source is not None
        fitting = [
            t for t in given if t.strategy == strategy.name or (takes_plain and not t.strategy)
        ]
        own = "default" if takes_plain else strategy.name
        pairs += [(strategy, template) for template in fitting or [find_template(own, language)]]
    for unused in (t for t in given if all(t is not template for _, template in pairs)):
        raise InputError(
            f"{unused.path} is a template for --strategy {unused.strategy or DIRECT}. Add that, or "
            f"start from a copy of the right one: harness prompts copy {pairs[0][1].name} mine"
        )
    return pairs


def _find_strategy(spec: str | Function) -> Plugin:
    strategy = find_plugin(spec, "harness.strategies", "strategy")
    if not inspect.iscoroutinefunction(strategy.function):
        raise InputError(f"{strategy.name} must be a coroutine: async def NAME(case, llm).")
    return strategy
