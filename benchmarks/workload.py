"""One evaluation, as our command and as a job file from which a peer builds the same prompts."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.measure import HARNESS, Command
from harness.cases import Example
from harness.prompting.answers import format_answer
from harness.prompting.demonstrations import find_repeats, training_pool
from harness.runs.benchmark import Benchmark
from harness.runs.prompts import Prompts
from harness.runs.settings import make_plan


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
        return len(self.prompts.cases) * len(self.prompts.conditions)

    def command(self, *flags: object) -> Command:
        which = ["--method", self.method] if self.method else ["--suite", "llm-fewshot"]
        limit = ["--limit", self.limit] if self.limit else []
        return [HARNESS, "run", "--dataset", self.dataset, *which, *limit, *flags]

    @cached_property
    def _prepared(self) -> tuple[Prompts, list[Example]]:
        flags: dict[str, Any] = {"dataset": self.dataset, "limit": self.limit}
        if self.method:
            flags["method"] = self.method
        plan = make_plan(None if self.method else "llm-fewshot", flags)
        benchmark = Benchmark(plan.settings)
        return Prompts(plan, benchmark.dataset, benchmark.cases), benchmark.examples

    @property
    def prompts(self) -> Prompts:
        return self._prepared[0]

    @cached_property
    def answers(self) -> dict[str, str]:
        """The right answer to each of our prompts."""
        prompts, examples = self._prepared
        return {
            prompts.messages(condition, position)[-1]["content"]: self._shown(example)["answer"]
            for position, example in enumerate(examples)
            for condition in prompts.conditions
        }

    def write_job(self, folder: Path, retrieved: bool = True, **settings: object) -> None:
        """Write `job.json`. Unless `retrieved`, the peer must find the similar cases itself."""
        prompts, examples = self._prepared
        pool = training_pool(prompts.dataset)
        chosen = {
            str(condition.method): [
                [example.case.id for example in prompts.demonstrations(condition, position)]
                for position in range(len(examples))
            ]
            for condition in prompts.conditions
        }
        needed = {name for lists in chosen.values() for names in lists for name in names}
        job = {
            "template": prompts.conditions[0].prompter.template.text,
            "charge_names": prompts.dataset.charge_names,
            "multi_label": prompts.dataset.multi_label,
            "test": list(map(self._shown, examples)),
            "train": {
                e.case.id: self._shown(e) for e in pool if e.case.id in needed or not retrieved
            },
            "repeats": find_repeats([example.case for example in pool], prompts.cases),
            "demonstrations": chosen if retrieved else dict.fromkeys(chosen),
        }
        (folder / "job.json").write_text(json.dumps(job | settings, ensure_ascii=False), "utf-8")

    def _shown(self, example: Example) -> dict[str, Any]:
        return {
            "facts": example.case.facts,
            "defendants": list(filter(None, example.case.defendants)),
            "answer": format_answer(example.charges, self.prompts.dataset.multi_label),
        }
