"""One evaluation, as our command and as a job file from which a peer builds the same prompts."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.measure import HARNESS, Command
from harness.cases import Case, Example
from harness.datasets.copies import find_copies
from harness.prompting.answers import format_answer
from harness.prompting.demonstrations import training_pool
from harness.runs.plan import make_plan
from harness.runs.running import Evaluation
from harness.strategies.driver.llm import Brief


@dataclass(frozen=True)
class Workload:
    dataset: str
    method: str | None = None
    """None for the suite."""
    limit: int | None = None

    def __str__(self) -> str:
        name = {"lawbench": "LawBench"}.get(self.dataset, self.dataset.upper())
        return f"{name} {self.method or 'suite'}, {self.requests:,} requests"

    @property
    def requests(self) -> int:
        return sum(map(len, self.briefs.values()))

    def command(self, *flags: object) -> Command:
        which = ["--method", self.method] if self.method else ["--suite", "llm-fewshot"]
        limit = ["--limit", self.limit] if self.limit else []
        return [HARNESS, "run", "--dataset", self.dataset, *which, *limit, *flags]

    @cached_property
    def _evaluation(self) -> Evaluation:
        flags: dict[str, Any] = {"dataset": self.dataset, "limit": self.limit}
        if self.method:
            flags["method"] = self.method
        return Evaluation(make_plan(None if self.method else "llm-fewshot", flags))

    @property
    def cases(self) -> list[Case]:
        return self._evaluation.benchmarks[0].cases

    @cached_property
    def briefs(self) -> dict[str, list[Brief]]:
        """Each method's cases, with their demonstrations."""
        lineup = self._evaluation.lineup
        return {str(c.method): list(lineup.briefs(c, self.cases, 0)) for c in lineup.conditions()}

    @cached_property
    def answers(self) -> dict[str, str]:
        """The right answer to each of our prompts."""
        return {
            _prompt(briefs[position]): self._shown(example)["answer"]
            for position, example in enumerate(self._evaluation.benchmarks[0].examples)
            for briefs in self.briefs.values()
        }

    def write_job(self, folder: Path, retrieved: bool = True, **settings: object) -> None:
        """Write `job.json`. Unless `retrieved`, the peer must find the similar cases itself."""
        lineup, examples = self._evaluation.lineup, self._evaluation.benchmarks[0].examples
        pool = training_pool(lineup.dataset)
        chosen = {
            method: [[example.case.id for example in brief.demonstrations] for brief in briefs]
            for method, briefs in self.briefs.items()
        }
        needed = {name for lists in chosen.values() for names in lists for name in names}
        job = {
            "template": lineup.conditions()[0].prompter.template.text,
            "charge_names": lineup.dataset.charge_names,
            "multi_label": lineup.dataset.multi_label,
            "test": list(map(self._shown, examples)),
            "train": {
                e.case.id: self._shown(e) for e in pool if e.case.id in needed or not retrieved
            },
            "repeats": find_copies([example.case for example in pool], self.cases),
            "demonstrations": chosen if retrieved else dict.fromkeys(chosen),
        }
        (folder / "job.json").write_text(json.dumps(job | settings, ensure_ascii=False), "utf-8")

    def _shown(self, example: Example) -> dict[str, Any]:
        return {
            "facts": example.case.facts,
            "defendants": list(filter(None, example.case.defendants)),
            "answer": format_answer(example.charges, self._evaluation.lineup.dataset.multi_label),
        }


def _prompt(brief: Brief) -> str:
    return brief.condition.prompter.messages(brief.case, brief.demonstrations)[-1]["content"]
