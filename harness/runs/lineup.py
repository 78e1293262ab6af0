"""From a plan to its predictors. This is the one place that tells the kinds of model apart."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

from harness.backends import make_backend
from harness.backends.asking import Asker, pretend
from harness.backends.money import Spending
from harness.backends.options import Decode
from harness.cases import Case, Dataset
from harness.errors import InputError
from harness.plugins import Plugin
from harness.predictors.combined import Cascade, Ensemble
from harness.predictors.llm import LlmPredictor
from harness.predictors.protocol import Predictor
from harness.predictors.recorded import FilePredictor, FunctionPredictor
from harness.predictors.shortlists import ModelShortlist, NeighbourShortlist
from harness.predictors.trained import ORACLE, Elements, TrainedPredictor, Weights
from harness.progress import note
from harness.prompting.demonstrations import Demonstrations, Method, training_pool
from harness.prompting.prompter import Prompter
from harness.retrievers import Retriever
from harness.runs.plan import Entry, Plan
from harness.runs.pricing import open_accounts
from harness.strategies.driver.condition import Condition, pair_up
from harness.strategies.driver.driver import Driver, Shortlist
from harness.strategies.driver.llm import Brief
from harness.strategies.driver.reading import Reader


class Lineup:
    def __init__(
        self,
        plan: Plan,
        dataset: Dataset,
        known_ids: Container[str] = (),
        vet: Callable[[Weights], object] | None = None,
        opened: Iterable[Weights] = (),
    ) -> None:
        """A file may also answer the `known_ids`. `vet` may refuse a trained model."""
        self._plan = plan
        self._settings = settings = plan.settings
        self.dataset = replace(
            dataset,
            splits={split: cases for split, cases in dataset.splits.items() if split == "train"},
            language=settings.language or dataset.language,
            multi_label=dataset.multi_label
            if settings.multi_label is None
            else settings.multi_label,
        )
        self._known_ids = known_ids
        self._vet = vet
        self.spending = Spending(settings.max_cost)
        self._accounts = open_accounts(plan, self.spending)
        self._askers: dict[int, Asker] = {}
        self._weights = {weights.spec: weights for weights in opened}

    def predictors(
        self, entries: Sequence[Entry], seed: int, oracle: Callable[[], Elements] = dict
    ) -> list[Predictor]:
        """One for each row of these models: of a single model, or of an ensemble's members."""
        plan, settings = self._plan, self._settings
        columns = [self._rows_of(entry, seed, oracle) for entry in entries]
        rows = columns[0]
        if settings.ensemble:
            rows = [Ensemble(members, self.dataset.multi_label) for members in _across(columns)]
        if plan.escalate and settings.below is not None:
            pairs = _across([rows, self._rows_of(plan.escalate, seed, oracle)])
            rows = [Cascade(first, second, settings.below) for first, second in pairs]
        for row in rows:
            if plan.check:
                plan.check(row, self.dataset)
        return rows

    def finish(self) -> None:
        """Every row of these models is done, so there is no fresh run left to resume."""
        for asker in self._askers.values():
            asker.finish()

    def release(self) -> None:
        """Let go of the models that were loaded, but for those that serve every row."""
        helpers = set(map(id, self._plan.helpers))
        self._askers = {key: asker for key, asker in self._askers.items() if key in helpers}
        second = self._plan.escalate.name if self._plan.escalate else None
        self._weights = {
            name: weights
            for name, weights in self._weights.items()
            if name == second or not weights.has_run
        }

    @cached_property
    def demonstrations(self) -> Demonstrations:
        return Demonstrations(self.dataset, Retriever(self._settings.retriever))

    def conditions(self, decodes: Sequence[Decode] = ("free",)) -> list[Condition]:
        combinations = product(self._prompted, self._methods, dict.fromkeys(decodes))
        return [
            Condition(strategy, prompter, method, decode)
            for (strategy, prompter), method, decode in combinations
        ]

    def briefs(self, condition: Condition, cases: Sequence[Case], seed: int) -> Iterator[Brief]:
        """Each case as the condition would put it, with pretended replies."""
        self.demonstrations.prepare(cases, self._methods)
        shortlists = self.shortlist(cases) if self.shortlist else [()] * len(cases)
        method, reader = condition.method, self._plain_reader
        return (
            Brief(
                condition,
                case,
                pretend,
                reader,
                self.demonstrations.of(case, method, seed)[: method.count],
                shortlist,
            )
            for case, shortlist in zip(cases, shortlists, strict=True)
        )

    @cached_property
    def shortlist(self) -> Shortlist | None:
        if not self._settings.candidates:
            return None
        source, _, count = self._settings.candidates.rpartition(":")
        if source == "similar":
            return NeighbourShortlist(self.demonstrations, int(count), self.dataset.charge_names)
        model = TrainedPredictor(self.weights(Entry(source, self._settings)))
        return ModelShortlist(model, int(count), self.dataset.charge_names)

    def weights(self, entry: Entry) -> Weights:
        if entry.name not in self._weights:
            settings = entry.settings
            weights = Weights(entry.name, settings.models, settings.device, self.dataset.charges)
            weights.check_charges()
            if self._vet:
                self._vet(weights)
            self._weights[entry.name] = weights
        return self._weights[entry.name]

    def _rows_of(self, entry: Entry, seed: int, oracle: Callable[[], Elements]) -> list[Predictor]:
        settings = entry.settings
        if entry.kind == "trained":
            weights = self.weights(entry)
            return [
                TrainedPredictor(weights, variant, oracle() if variant == ORACLE else {})
                for variant in weights.variants(settings.variant)
            ]
        if entry.is_llm:
            asker = self._asker(entry)
            if settings.samples > 1 and not asker.backend.is_random:
                raise InputError("--samples needs replies that vary. Give a --temperature above 0.")
            driver = Driver(
                asker,
                self._reader(asker),
                self.demonstrations,
                self.shortlist,
                settings.samples,
                seed,
                is_second=entry is self._plan.escalate,
            )
            return [LlmPredictor(driver, c, settings) for c in self.conditions(settings.decodes)]
        name = self._plan.name if entry in self._plan.models else None
        shown_seed = seed if "seed" in settings.model_fields_set else None
        if entry.kind == "file":
            reader = self._reader(None)
            return [
                FilePredictor(entry.name, name, reader, shown_seed, self.dataset, self._known_ids)
            ]
        require_charges(self.dataset)
        return [FunctionPredictor(entry.spec, name, self._reader(None), shown_seed)]

    def _asker(self, entry: Entry) -> Asker:
        if id(entry) not in self._askers:
            backend = make_backend(entry.name, entry.settings, self._accounts[entry])
            self._askers[id(entry)] = Asker(entry.name, backend, entry.settings.fresh)
        return self._askers[id(entry)]

    def _reader(self, author: Asker | None) -> Reader:
        chosen = self._plan.reader
        if chosen and not (author and author.spec == chosen.name and chosen.is_plain):
            return Reader(self.dataset, self._asker(chosen))
        if author and self._settings.reader != "none":
            return Reader(self.dataset, author)
        return self._plain_reader

    @cached_property
    def _plain_reader(self) -> Reader:
        return Reader(self.dataset)

    @cached_property
    def _prompted(self) -> list[tuple[Plugin, Prompter]]:
        require_charges(self.dataset)
        settings = self._settings
        return [
            (strategy, Prompter(template, self.dataset, settings.fact_tokens))
            for strategy, template in pair_up(
                settings.strategy, settings.template, self.dataset.language
            )
        ]

    @cached_property
    def _methods(self) -> list[Method]:
        methods = list(dict.fromkeys(map(Method.parse, self._settings.method or ["zero-shot"])))
        possible = [method for method in methods if not method.count or training_pool(self.dataset)]
        is_retrieved = self._settings.candidates or any(m.kind == "similar" for m in methods)
        if "retriever" in self._settings.model_fields_set and not is_retrieved:
            raise InputError("--retriever needs --method similar-N or --candidates similar:K.")
        if self._plan.methods_are_named or not possible:
            return methods
        if skipped := ", ".join(str(method) for method in methods if method not in possible):
            note(f"{self.dataset.name} has no training split, so these are skipped: {skipped}.")
        return possible


def _across(columns: Sequence[Sequence[Predictor]]) -> list[list[Predictor]]:
    """Row by row, one predictor of each model. A model with a single one serves every row."""
    count = max(map(len, columns))
    if any(len(column) not in (1, count) for column in columns):
        raise InputError("Models that are combined need the same number of --decode values.")
    return [[column[row % len(column)] for column in columns] for row in range(count)]


def require_charges(dataset: Dataset) -> None:
    if not dataset.charges:
        raise InputError(
            f"{dataset.name} has no labels and no list of charges to choose from. Put the cases in "
            "a folder as test.csv (or .jsonl, .xlsx), beside a charges.csv with a name column."
        )
