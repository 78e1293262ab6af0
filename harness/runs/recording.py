"""From a predictor's answers to its run folder."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.cases import Example, Prediction
from harness.files import digest
from harness.predictors.combined import Cascade
from harness.predictors.protocol import Predictor
from harness.runs.benchmark import Benchmark
from harness.runs.flags import flags_of
from harness.runs.folder import Run
from harness.runs.info import RunInfo
from harness.runs.plan import Entry, Plan
from harness.runs.transcript import texts_hash, transcript_line
from harness.runs.usage import Usage
from harness.runs.writing import write_run
from harness.strategies.driver.answer import Answer

Describe = Callable[[list[Prediction]], Mapping[str, Any]]


def record(
    plan: Plan,
    entries: Sequence[Entry],
    benchmark: Benchmark,
    predictor: Predictor,
    answers: Iterable[Answer],
    describe: Describe,
) -> Run:
    """`describe` gives further details, from the predictions for the unperturbed cases."""
    with TemporaryDirectory() as folder:
        transcript, totals, predictions = Path(folder, "transcript"), _Totals(), []
        with transcript.open("w", encoding="utf-8", errors="backslashreplace") as lines:
            for example, answer in zip(benchmark.shown, answers, strict=True):
                predictions.append(replace(answer.prediction, scores={}))
                totals.add(example, answer)
                lines.write(transcript_line(answer))
        predictions = benchmark.restore(predictions)
        label, settings = predictor.label, plan.settings
        variants = [
            *label.variants,
            settings.perturb,
            benchmark.limit and f"limit-{benchmark.limit}",
        ]
        info = RunInfo(
            dataset=benchmark.dataset.name,
            source=settings.dataset,
            split=settings.split,
            model=label.model,
            method=label.method,
            strategy=label.strategy,
            template=label.template,
            decode=label.decode,
            variant="+".join(part for part in variants if isinstance(part, str)),
            seed=benchmark.seed if settings.perturb and label.seed is None else label.seed,
            limit=benchmark.limit,
            served=label.served,
            settings={
                **predictor.identity,
                **({"shuffle": benchmark.seed} if settings.perturb else {}),
            },
            details={
                **predictor.details,
                **describe(predictions),
                **({"credit": plan.credit} if plan.credit else {}),
            },
            escalated=totals.share("escalated", "cases")
            if isinstance(predictor, Cascade)
            else None,
            prices={spec: asdict(price) for spec, price in predictor.prices.items()},
            **totals.usage.fields(is_priced=bool(predictor.prices)),
            **totals.fields(),
        )
        info = replace(info, flags=flags_of(plan, entries, benchmark.seed, info))
        kept = transcript if totals.replies else None
        replies_hash = digest(sorted(totals.replies.items()))
        return write_run(
            settings.results, info, benchmark.examples, predictions, kept, replies_hash
        )


class _Totals:
    def __init__(self) -> None:
        self.replies: dict[str, str] = {}
        """A hash of the texts of each case that has any."""
        self._counts: Counter[str] = Counter()
        self.usage = Usage()

    def add(self, example: Example, answer: Answer) -> None:
        counts = self._counts
        counts.update(["cases", *answer.events, *filter(None, [answer.prediction.read])])
        if hashed := texts_hash(answer.reply, [one.reply.text for one in answer.exchanges]):
            self.replies[example.case.id] = hashed
        self.usage.add(answer)
        if answer.candidates:  # in a cascade, only the escalated cases have any
            golds: Sequence[tuple[str, ...]] = list(example.charges.values())
            counts["shortlisted"] += len(golds)
            counts["covered"] += sum(1 for gold in golds if set(gold) <= set(answer.candidates))

    def share(self, part: str, whole: str) -> float | None:
        return (
            round(100 * self._counts[part] / self._counts[whole], 2)
            if self._counts[whole]
            else None
        )

    def fields(self) -> dict[str, Any]:
        counted = ("shortened", "replaced", "restated", "guessed", "placeholder")
        return {
            **{name: self._counts[name] for name in counted},
            "shortlist_recall": self.share("covered", "shortlisted"),
        }
