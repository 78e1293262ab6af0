"""Carrying out a plan. One model's failure does not stop the next."""

from collections.abc import Iterator, Sequence
from functools import partial

from harness.backends.loop import run_apart
from harness.cases import Case, Dataset
from harness.errors import HarnessError, InputError, summed_up
from harness.predictors.protocol import Predictor
from harness.progress import note
from harness.runs.benchmark import Benchmark, load_with_notes
from harness.runs.folder import Run
from harness.runs.lineup import Lineup
from harness.runs.plan import Entry, Plan
from harness.runs.recording import record
from harness.runs.trained import EVERY_MODEL, Vetting, fitting_entries
from harness.strategies.driver.checks import check_shown, rehearse
from harness.strategies.driver.condition import Condition
from harness.strategies.driver.estimates import Estimate


class Evaluation:
    def __init__(self, plan: Plan, dataset: Dataset | None = None) -> None:
        settings = plan.settings
        self.plan = plan
        self.failures: list[tuple[str, HarnessError]] = []
        dataset = dataset or load_with_notes(settings.dataset, settings.language)
        self.benchmarks = [Benchmark(settings, dataset, seed) for seed in settings.seeds]
        first = self.benchmarks[0]
        if (
            not plan.escalate
            and all(entry.kind == "file" for entry in plan.models)
            and not all(example.charges for example in first.examples)
        ):
            raise InputError(f"{dataset.name} has no gold charges to score against.")
        self._vetting = Vetting(first, settings)
        self.lineup = Lineup(plan, dataset, first.split_ids, self._vetting.vet)
        if llms := [entry for entry in plan.answering if entry.is_llm]:
            for benchmark in self.benchmarks:
                self.lineup.demonstrations.stand_for(benchmark.originals)
            decodes = [decode for entry in llms for decode in entry.settings.decodes]
            check_templates(self.lineup, self.lineup.conditions(decodes), first.cases, first.seed)

    def estimates(self) -> list[Estimate]:
        estimates = []
        for entries in self._groups():
            has_llm = any(entry.is_llm for entry in [*entries, *self.plan.helpers])
            found = self._estimates_of(entries) if has_llm else []
            if not found:
                note(f"{_names(entries)} sends no requests.")
            estimates += found
        return estimates

    def runs(self) -> Iterator[Run]:
        names: set[str] = set()  # a row that no seed affects comes only once
        for entries in self._groups():
            try:
                for benchmark in self.benchmarks:
                    predictors = self._predictors(entries, benchmark)
                    for predictor, answers in predictors[0].predict_each(
                        predictors, benchmark.cases
                    ):
                        describe = partial(self._vetting.details, predictor, benchmark)
                        run = record(self.plan, entries, benchmark, predictor, answers, describe)
                        if run.name not in names:
                            names.add(run.name)
                            yield run
                self.lineup.finish()
            except HarnessError as error:
                self.failures.append((_names(entries), error))
            self.lineup.release()
        self.lineup.spending.report()

    def raise_failures(self) -> None:
        if self.failures:
            message = "\n".join(
                str(error) if spec in str(error) else f"{spec}: {error}"
                for spec, error in self.failures
            )
            errors = [error for _, error in self.failures]
            raise summed_up(errors, message) from errors[0]

    def _estimates_of(self, entries: Sequence[Entry]) -> list[Estimate]:
        by_row = {}  # a row that no seed affects is paid for only once
        for benchmark in self.benchmarks:
            shuffle = benchmark.seed if self.plan.settings.perturb else None
            for predictor in self._predictors(entries, benchmark):
                found = predictor.estimate(benchmark.cases)
                by_row[repr([predictor.label, predictor.identity, shuffle])] = found
        return [estimate for found in by_row.values() for estimate in found]

    def _predictors(self, entries: Sequence[Entry], benchmark: Benchmark) -> list[Predictor]:
        return self.lineup.predictors(entries, benchmark.seed, benchmark.elements)

    def _groups(self) -> list[Sequence[Entry]]:
        """The models of each set of rows: one alone, or all of an ensemble's."""
        entries = []
        for entry in self.plan.models:
            try:
                is_every = entry.spec == EVERY_MODEL
                entries += fitting_entries(entry, self.lineup) if is_every else [entry]
            except HarnessError as error:
                self.failures.append((entry.name, error))
        if not self.plan.settings.ensemble:
            return [[entry] for entry in entries]
        self.raise_failures()
        if len(entries) < 2:
            raise InputError("--ensemble needs several models. Repeat --model.")
        return [entries]


def check_templates(
    lineup: Lineup, conditions: Sequence[Condition], cases: Sequence[Case], seed: int
) -> None:
    """Render the built-in strategies' prompts, so that a fault shows before anything is spent."""
    ours = [condition for condition in conditions if condition.strategy.source is None]
    longest = max(conditions, key=lambda condition: condition.method.count).method
    # Retrieval is quicker for all cases at once, so those go first.
    every_case = [lineup.briefs(c, cases, seed) for c in ours if c.method == longest]
    first_case = [brief for c in ours for brief in lineup.briefs(c, cases[:1], seed)]

    async def check() -> None:
        for brief in first_case:
            await check_shown(brief)
        for briefs in every_case:
            for brief in briefs:
                await rehearse(brief)

    run_apart(check())


def _names(entries: Sequence[Entry]) -> str:
    return ", ".join(entry.name for entry in entries)
