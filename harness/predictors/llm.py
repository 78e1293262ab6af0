"""An LLM under one strategy, template, method and way of decoding."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self

from harness.backends.money import Price
from harness.backends.options import ModelOptions
from harness.cases import Case
from harness.files import digest
from harness.predictors.protocol import Label, Predictor
from harness.retrievers import DEFAULT
from harness.strategies.driver.answer import Answer
from harness.strategies.driver.condition import Condition
from harness.strategies.driver.driver import Driver
from harness.strategies.driver.estimates import Estimate
from harness.strategies.driver.reading import STEP


class LlmPredictor(Predictor):
    def __init__(self, driver: Driver, condition: Condition, options: ModelOptions) -> None:
        self._driver = driver
        self._condition = condition
        self._options = options
        self.gives_confidence = (
            driver.samples > 1
            or condition.decode == "rank"
            or condition.strategy.source is not None  # it may return a Prediction
        )

    def predict(self, cases: Sequence[Case]) -> Iterable[Answer]:
        ((_, answers),) = self._driver.answer([self._condition], cases)
        return answers

    @classmethod
    def predict_each(
        cls, predictors: Sequence[Self], cases: Sequence[Case]
    ) -> Iterator[tuple[Self, Iterable[Answer]]]:
        by_condition = {predictor._condition: predictor for predictor in predictors}
        for condition, answers in predictors[0]._driver.answer(list(by_condition), cases):
            yield by_condition[condition], answers

    @property
    def label(self) -> Label:
        driver, condition = self._driver, self._condition
        is_seeded = condition.method.kind == "fixed" or driver.asker.backend.is_random
        return Label(
            driver.asker.spec,
            str(condition.method),
            condition.strategy.name,
            condition.prompter.template.name,
            condition.decode,
            tuple(self._variants()),
            driver.seed if is_seeded else None,
            driver.asker.served,
        )

    @property
    def identity(self) -> Mapping[str, Any]:
        driver, condition = self._driver, self._condition
        prompter, retriever = condition.prompter, driver.demonstrations.retriever
        texts = [template.text for template in (prompter.template, *prompter.others.values())]
        uses_train = condition.method.count or condition.decode == "rank"
        return {
            **driver.asker.backend.identity,
            **driver.reader.identity,
            "strategy_hash": condition.strategy.source and digest(condition.strategy.source),
            "template_hash": digest("\n".join([texts[0], *sorted(texts[1:])])),
            "charges_hash": digest([(c.name, c.definition) for c in prompter.dataset.charges]),
            "multi_label": prompter.dataset.multi_label,
            "train_hash": driver.demonstrations.pool_hash if uses_train else None,
            "retriever": retriever.identity if condition.method.kind == "similar" else None,
            "shortlist_hash": driver.shortlist and digest(driver.shortlist.identity),
        }

    @property
    def details(self) -> Mapping[str, Any]:
        condition = self._condition
        details = self._driver.asker.backend.details | {
            "template_text": condition.prompter.template.text
        }
        if others := {name: t.text for name, t in condition.prompter.others.items()}:
            details["other_templates"] = others
        if condition in self._driver.calibrations:
            calibration, answers = self._driver.calibrations[condition]
            details["calibration"] = {
                "cases": len(answers),
                "prompt_tokens": sum(e.reply.prompt_tokens or 0 for a in answers for e in a.sent),
                "margin": calibration.margin,
            }
        return details

    @property
    def prices(self) -> Mapping[str, Price]:
        askers = filter(None, [self._driver.reader.asker, self._driver.asker])
        return {asker.spec: price for asker in askers if (price := asker.backend.account.price)}

    def estimate(self, cases: Sequence[Case]) -> list[Estimate]:
        driver, condition = self._driver, self._condition
        ((_, spool),) = driver.answer([condition], cases, live=False)
        _, fitted_on = driver.calibrations.pop(condition, (None, []))
        label = self.label
        estimate = Estimate(label.model, label.strategy, label.template, label.method, label.decode)
        charge = condition.prompter.dataset.charge_names[0]
        estimate.count(chain(fitted_on, spool), charge, driver.asker, driver.reader)
        if estimate.stored < estimate.requests:
            estimate.estimated += tuple(self._unknowns())
        return [estimate]

    def _unknowns(self) -> Iterator[str]:
        if self._condition.strategy.source is not None:
            yield "A strategy of yours may send more or fewer requests once it has real replies."
        if self._driver.samples > 1:
            yield "Every sample is counted, though a settled vote needs fewer."
        if self._driver.reader.asker and self._condition.decode == "free":
            yield f"A reply in prose adds a step, {STEP}, which only the worst case counts."

    def _variants(self) -> Iterator[str]:
        """The settings that depart from the standard protocol."""
        options, driver, condition = self._options, self._driver, self._condition
        retriever = driver.demonstrations.retriever.name
        departures = {
            "facts": condition.prompter.fact_tokens,
            "temperature": "unset" if options.temperature is None else options.temperature,
            "samples": driver.samples > 1 and driver.samples,
            "effort": options.reasoning_effort,
            "revision": options.revision,
            "retriever": condition.method.kind == "similar" and retriever != DEFAULT and retriever,
            "candidates": driver.shortlist and driver.shortlist.name,
        }
        yield from (f"{name}-{value}" for name, value in departures.items() if value)
        for name, value in sorted(options.request_field.items()):
            yield f"{name}={json.dumps(value)}"
        if condition in driver.calibrations and driver.calibrations[condition][0].used_labels:
            yield "margin-from-train-labels"
