"""An LLM's runs: ask, align, record."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.alignment import Aligner
from harness.backends import make_backend
from harness.backends.asking import Asker
from harness.backends.store import open_store
from harness.cases import Prediction
from harness.datasets import data_hash
from harness.errors import HarnessError
from harness.files import cache_folder, digest
from harness.prompting.demonstrations import training_pool
from harness.runs.answers import read_reply
from harness.runs.benchmark import Benchmark
from harness.runs.folder import Run
from harness.runs.prompts import Condition, Prompts
from harness.runs.questioning import Estimate, Questioning
from harness.runs.settings import RunSettings


class PromptedModel:
    def __init__(self, spec: str, settings: RunSettings, prompts: Prompts) -> None:
        self._spec = spec
        self._settings = settings
        self._prompts = prompts
        self._backend = make_backend(spec, settings)
        self._decode = settings.decode or "free"
        self._aligner = Aligner(prompts.dataset.charges)

    def estimates(self) -> list[Estimate]:
        with self._questioning() as questioning:
            return [self._priced(questioning.estimate(c)) for c in self._prompts.conditions]

    def predict(self) -> list[Prediction]:
        """Predictions under the first condition, with nothing recorded."""
        with self._questioning() as questioning:
            questioning.ask_all()
            replies = questioning.replies(self._prompts.conditions[0])
            pairs = zip(self._prompts.cases, replies, strict=True)
            return [read_reply(self._aligner, case, r.text, r.outcome) for case, r in pairs]

    def runs(self, benchmark: Benchmark) -> Iterator[Run]:
        """Yield each complete run, then raise whatever kept others from completing."""
        with self._questioning() as questioning:
            failure = None
            try:
                questioning.ask_all()
            except HarnessError as error:
                failure = error
            for condition in self._prompts.conditions:
                if not failure or questioning.is_complete(condition):
                    with TemporaryDirectory() as folder:
                        yield self._record(benchmark, questioning, condition, Path(folder) / "log")
            if failure:
                raise failure

    @contextmanager
    def _questioning(self) -> Iterator[Questioning]:
        with open_store(cache_folder()) as store, closing(self._backend):
            asker = Asker(self._backend, store, self._settings.fresh)
            yield Questioning(self._spec, self._prompts, asker, self._decode == "constrained")

    def _priced(self, estimate: Estimate) -> Estimate:
        prices = (self._settings.input_price, self._settings.output_price)
        if prices == (None, None):
            return estimate
        tokens = (estimate.prompt_tokens, estimate.completion_tokens)
        cost = sum((price or 0) * count / 1e6 for price, count in zip(prices, tokens, strict=True))
        return replace(estimate, cost=cost)

    @cached_property
    def _pool_hash(self) -> str:
        return data_hash(training_pool(self._prompts.dataset))

    def _record(
        self, benchmark: Benchmark, questioning: Questioning, condition: Condition, transcript: Path
    ) -> Run:
        prompts, lost = self._prompts, questioning.lost[condition]
        predictions, usage = [], []
        with transcript.open("w", encoding="utf-8", errors="backslashreplace") as lines:
            pairs = zip(prompts.cases, questioning.replies(condition), strict=True)
            for position, (case, reply) in enumerate(pairs):
                predictions.append(read_reply(self._aligner, case, reply.text, reply.outcome))
                usage.append((reply.prompt_tokens, reply.completion_tokens, reply.seconds))
                shown = prompts.demonstrations(condition, position, lost[position])
                line = {
                    "id": case.id,
                    "messages": condition.prompter.messages(case, shown),
                    "demonstrations": [example.case.id for example in shown],
                    "reply": reply.text,
                    "outcome": reply.outcome,
                }
                lines.write(json.dumps(line, ensure_ascii=False) + "\n")
        prompt_tokens, completion_tokens, seconds = map(_total, zip(*usage, strict=True))
        template, method = condition.prompter.template, condition.method
        return benchmark.record(
            predictions,
            _variants(self._settings),
            transcript,
            model=self._spec,
            method=str(method),
            template=template.name,
            decode=self._decode,
            seed=self._settings.seed if method.kind == "fixed" else None,
            settings=self._backend.identity
            | {
                "template_hash": digest(template.text),
                "charges_hash": digest([(c.name, c.definition) for c in prompts.dataset.charges]),
                "train_hash": self._pool_hash if method.count else None,
            },
            details=self._backend.details | {"template_text": template.text},
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            seconds=round(seconds or 0, 1),
            shortened=sum(map(bool, lost)),
        )


def _variants(settings: RunSettings) -> list[str]:
    """The settings that depart from the standard protocol."""
    departures = {
        "facts": settings.fact_tokens,
        "temperature": "unset" if settings.temperature is None else settings.temperature,
        "effort": settings.reasoning_effort,
        "revision": settings.revision,
    }
    return [
        *(f"{name}-{value}" for name, value in departures.items() if value),
        *(f"{name}={json.dumps(value)}" for name, value in sorted(settings.request_field.items())),
    ]


def _total(counts: Sequence[float | None]) -> float | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
