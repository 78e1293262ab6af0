"""Putting every case to one LLM, under each of its conditions."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Protocol

from harness.backends.asking import Asker
from harness.backends.loop import run_apart
from harness.backends.protocol import GivenUp
from harness.cases import Case, Example
from harness.datasets.splits import sample
from harness.errors import HarnessError, summed_up
from harness.prompting.demonstrations import Demonstrations
from harness.strategies.driver.answer import Answer, merged
from harness.strategies.driver.attempt import attempt
from harness.strategies.driver.condition import Condition
from harness.strategies.driver.llm import Brief, StrategyError
from harness.strategies.driver.pool import sessions, together, work_through
from harness.strategies.driver.ranking import Calibration
from harness.strategies.driver.reading import Reader
from harness.strategies.driver.spool import Spool
from harness.strategies.driver.tally import Tally
from harness.strategies.driver.voting import more_wanted, vote

CALIBRATION_CASES = 16
BLANK_CASE = Example(Case("blank", "N/A"))


class Shortlist(Protocol):
    name: str
    identity: Any

    def __call__(self, cases: Sequence[Case]) -> list[tuple[str, ...]]: ...


@dataclass
class Driver:
    asker: Asker
    reader: Reader
    demonstrations: Demonstrations
    shortlist: Shortlist | None = None
    samples: int = 1
    seed: int = 0
    is_second: bool = False
    """Whether it gets only a cascade's doubtful cases, which may be a single one."""
    calibrations: dict[Condition, tuple[Calibration, list[Answer]]] = field(default_factory=dict)
    """For each condition that ranks, with the answers that it was fitted on."""

    def answer(
        self, conditions: Sequence[Condition], cases: Sequence[Case], live: bool = True
    ) -> Iterator[tuple[Condition, Spool]]:
        """Yield each complete condition's answers, then raise what kept the others incomplete."""
        self.demonstrations.prepare(cases, [condition.method for condition in conditions])
        shortlists = self.shortlist(cases) if self.shortlist else [()] * len(cases)
        tallies = {condition: self._tally(cases) for condition in conditions}
        failures: list[tuple[str, HarnessError]] = []
        try:
            run_apart(self._work(tallies, cases, shortlists, live))
        except HarnessError as error:
            failures.append(("", error))
        for condition, tally in tallies.items():
            if tally.failure:
                failures.append(("", tally.failure))
            elif objection := self._objection(condition, tally) if live else None:
                failures.append((f"{condition}: " if len(conditions) > 1 else "", objection))
            elif tally.answers.is_full:
                yield condition, tally.answers
        if failures:
            lines = {str(error): where for where, error in reversed(failures)}
            message = "\n".join(where + text for text, where in reversed(lines.items()))
            raise summed_up((error for _, error in failures), message) from failures[0][1]

    def _tally(self, cases: Sequence[Case]) -> Tally:
        return Tally(len(cases), excused=1 if self.is_second else 0)

    def _objection(self, condition: Condition, tally: Tally) -> HarnessError | None:
        if not (tally.answers.is_full or tally.is_stopped):
            return None
        claimed = {
            "method": condition.method.count,
            "decode": condition.decode != "free",
            "candidates": self.shortlist,
            "template": not condition.prompter.template.name.startswith("default"),
        }
        settings = {name for name, value in claimed.items() if value}
        return tally.objection() or tally.neglect(condition.strategy.name, settings)

    async def _work(
        self,
        tallies: dict[Condition, Tally],
        cases: Sequence[Case],
        shortlists: Sequence[tuple[str, ...]],
        live: bool,
    ) -> None:
        async with sessions([self.asker, self.reader.asker], live) as width:
            await self._calibrate([c for c in tallies if c.decode == "rank"], width)
            await self._ask_all(tallies, cases, shortlists, width)
            if not live:
                return
            # What the store holds against a run may date from an outage, so it is sent again.
            doubted = [c for c, t in tallies.items() if t.trusted_the_store and t.objection()]
            if self.asker.was_misled:
                doubted = list(tallies)
            for tally in filter(Tally.objection, tallies.values()):
                self.asker.forget(tally.turned_down)
            if doubted:
                tallies |= (again := {condition: self._tally(cases) for condition in doubted})
                await self._ask_all(again, cases, shortlists, width)
            for tally in tallies.values():
                if tally.objection():
                    self.asker.forget(tally.turned_down)
                elif tally.answers.is_full:
                    self.asker.keep(tally.turned_down)
            is_whole = all(tally.answers.is_full for tally in tallies.values())
            if is_whole and any(tally.objection() for tally in tallies.values()):
                self.asker.finish()  # nothing is left to resume, and the run ends here

    async def _ask_all(
        self,
        tallies: dict[Condition, Tally],
        cases: Sequence[Case],
        shortlists: Sequence[tuple[str, ...]],
        width: int,
    ) -> None:
        async def work(job: tuple[int, Condition]) -> None:
            position, condition = job
            if (tally := tallies[condition]).is_stopped:
                return
            try:
                samples = await self._sample(
                    condition, cases[position], shortlists[position], tally
                )
                tally.add(position, self._vote(condition, cases[position], samples), samples)
            except GivenUp as error:
                tally.failure = error
            except StrategyError as error:
                tally.failure, tally.is_stopped = tally.failure or error, True

        # Files are often sorted by charge, and the first cases must be a fair sample of the rest.
        # One case's prompts go together, as each extends another's prefix.
        order = random.Random(0).sample(range(len(cases)), len(cases))
        await work_through(list(product(order, tallies)), work, width, self.asker.spec)

    async def _sample(
        self, condition: Condition, case: Case, shortlist: tuple[str, ...], tally: Tally
    ) -> list[Answer]:
        demonstrations = self.demonstrations.of(case, condition.method, self.seed)
        calibration, _ = self.calibrations.get(condition, (None, None))
        # Under fixed-N the seed has already made the prompt its own.
        seed = 0 if condition.method.kind == "fixed" else self.seed

        async def draw(number: int) -> Answer:
            brief = Brief(
                condition, case, self.asker.ask, self.reader, demonstrations, shortlist,
                (seed, number), calibration,
            )  # fmt: skip
            return await attempt(brief, self.asker.recall, tally.used)

        if self.samples == 1:
            return [await draw(0)]
        multi_label = condition.prompter.dataset.multi_label
        answers: list[Answer] = []
        while more := more_wanted(case, [a.prediction for a in answers], self.samples, multi_label):
            answers += await together(map(draw, range(len(answers), len(answers) + more)))
        return answers

    def _vote(self, condition: Condition, case: Case, samples: list[Answer]) -> Answer:
        if self.samples == 1:
            return samples[0]
        voters = [answer.prediction for answer in samples]
        return merged(vote(case, voters, condition.prompter.dataset.multi_label), samples)

    async def _calibrate(self, conditions: list[Condition], width: int) -> None:
        """Rank the charges of some training cases, or else of a blank one, to learn the biases."""
        if not (conditions := [c for c in conditions if c not in self.calibrations]):
            return
        dataset = conditions[0].prompter.dataset
        examples = sample(dataset.splits.get("train", [BLANK_CASE]), CALIBRATION_CASES)
        cases = [example.case for example in examples]
        methods = [condition.method for condition in conditions]
        self.demonstrations.prepare(cases, methods)
        tallies = {condition: self._tally(cases) for condition in conditions}
        await self._ask_all(tallies, cases, [()] * len(cases), width)
        for condition, tally in tallies.items():
            if failure := tally.failure or tally.objection():
                raise failure
            answers = list(tally.answers)
            pairs = [
                (scores, example.charges.get(name, ()) if dataset.multi_label else ())
                for example, answer in zip(examples, answers, strict=True)
                for name, scores in answer.prediction.scores.items()
            ]
            fitted = Calibration.fit(*zip(*pairs, strict=True)) if pairs else Calibration()
            self.calibrations[condition] = fitted, answers
