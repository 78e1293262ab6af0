"""Carrying out a plan. One model's failure does not stop the next."""

from collections.abc import Iterator

from harness.cases import Dataset
from harness.errors import HarnessError, InputError
from harness.progress import note
from harness.runs.benchmark import Benchmark
from harness.runs.folder import Run
from harness.runs.prompted import PromptedModel
from harness.runs.prompts import Prompts
from harness.runs.questioning import Estimate
from harness.runs.settings import Plan
from harness.runs.trained import EVERY_MODEL, PREFIX, fitting_specs, trained_runs


class Evaluation:
    def __init__(self, plan: Plan, dataset: Dataset | None = None) -> None:
        self.plan = plan
        self.failures: list[tuple[str, HarnessError]] = []
        self.benchmark = benchmark = Benchmark(plan.settings, dataset)
        if not all(spec.startswith(PREFIX) for spec, _ in self.plan.models):
            originals = [example.case for example in benchmark.examples]
            self._prompts = Prompts(self.plan, benchmark.dataset, benchmark.cases, originals)
            self._prompts.check()

    def estimates(self) -> list[Estimate]:
        estimates = []
        for spec, settings in self.plan.models:
            if spec.startswith(PREFIX):
                note(f"{spec} sends no requests.")
            else:
                estimates += PromptedModel(spec, settings, self._prompts).estimates()
        return estimates

    def runs(self) -> Iterator[Run]:
        waiting = list(self.plan.models)
        while waiting:
            spec, settings = waiting.pop(0)
            try:
                if spec == EVERY_MODEL:
                    waiting[:0] = [
                        (found, settings) for found in fitting_specs(self.benchmark, settings)
                    ]
                elif spec.startswith(PREFIX):
                    yield from trained_runs(spec, settings, self.benchmark)
                else:
                    yield from PromptedModel(spec, settings, self._prompts).runs(self.benchmark)
            except HarnessError as error:
                self.failures.append((spec, error))

    def raise_failures(self) -> None:
        if self.failures:
            bad_input = all(isinstance(error, InputError) for _, error in self.failures)
            message = "\n".join(f"{spec}: {error}" for spec, error in self.failures)
            raise (InputError if bad_input else HarnessError)(message)
