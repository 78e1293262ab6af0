"""Every neural architecture: one step's numbers, then training, resuming and predicting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.gpu_check.bench import FULL_PRECISION, HALF_PRECISION, Bench, agreement, in_float32
from harness.cases import Dataset
from harness.models.architectures import NAMES, complete_recipe, find_architecture
from harness.models.base import Arrays, Task
from harness.models.inputs.items import by_case, items_of
from harness.models.layers.frozen import NO_TAGGER, embedder
from harness.models.network import Network
from harness.models.recipe import Values
from harness.models.trained import TrainedModel
from harness.models.training import loop
from harness.models.training.checkpoint import Checkpoint
from harness.models.training.folder import ModelFolder
from harness.models.training.gradients import find_gradients
from harness.models.training.selection import unlabelled
from harness.models.training.train import train_model
from harness.options import flag

CASES = 4
BATCH_SIZE = 2
STOPPED_AT_STEP = 1
RESUMED = 0.05
"""Sums on a GPU come in no fixed order, and Adam magnifies that where a gradient is faint."""
WHOLE = {"frozen_share": 0.0, "shared_share": 0.0, "token_drop": 0.0}
IN_STRETCHES = {"frozen_share": 0.33, "shared_share": 0.66, "token_drop": 0.3, "merge_words": True}
SETTINGS: dict[str, list[Values]] = {
    "ejudge": [WHOLE, IN_STRETCHES, {"one_pass": True, "tune_rules": False}],
    "encoder": [WHOLE, {"elements": True}],
    "joint": [{"fine_tune": False}, {"fine_tune": True}],
    "lora": [{"gradient_checkpointing": True}],
    "sentence-mtl": [{}, {"sentence_encoder": True}, {"ablation": "no-pretrained-vectors"}],
}
"""Those that lead through other code. Any other architecture is checked with its defaults."""


@dataclass(frozen=True)
class Form:
    name: str
    settings: Values = field(default_factory=dict)

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{flag(k)}={value}" for k, value in self.settings.items())])

    @property
    def needs_chat_model(self) -> bool:
        """Whether its `--encoder` is a chat model."""
        return self.name == "lora"

    def asked(self, encoder: str) -> Values:
        """Its settings, with `encoder` as the only pretrained model."""
        offline = {"encoder": encoder}
        if not self.settings.get("fine_tune"):
            offline["entity_model"] = NO_TAGGER
        known = find_architecture(self.name).recipe_type.model_fields
        return {key: value for key, value in offline.items() if key in known} | dict(self.settings)

    def task(self, dataset: Dataset, encoder: str, device: str) -> Task:
        architecture = find_architecture(self.name)
        recipe = complete_recipe(architecture, self.asked(encoder), dataset, device)
        return Task(recipe, dataset.charges, dataset.multi_label)

    def build(self, task: Task, device: str) -> Network:
        network = find_architecture(self.name).build(task, device)
        assert isinstance(network, Network)
        return network


def neural_forms() -> list[Form]:
    names = [name for name in NAMES if issubclass(find_architecture(name).model_type, Network)]
    return [Form(name, settings) for name in names for settings in SETTINGS.get(name, [{}])]


def check_step(bench: Bench, form: Form) -> str:
    """In fp32, and then in the device's own number format."""
    task = form.task(bench.demo, _pretrained(bench, form), bench.device)
    with in_float32():
        expected = _one_step(bench, form, task, "cpu")
        found = _one_step(bench, form, task, bench.device)
    full = [agreement(part, found[part], expected[part], FULL_PRECISION) for part in expected]
    found = _one_step(bench, form, task, bench.device)
    own = [
        agreement(f"own format's {part}", _joined(found[part]), _joined(values), HALF_PRECISION)
        for part, values in expected.items()
    ]
    return ", ".join(full + own)


@in_float32()
def check_training(bench: Bench, form: Form) -> str:
    """A stopped training ends as an unbroken one does, and the CPU predicts alike with it."""
    embedder.cache_clear()
    folder = Path(mkdtemp(dir=bench.folder))
    unbroken, resumed = ModelFolder(folder / "unbroken"), ModelFolder(folder / "resumed")
    _train(bench, form, unbroken)
    with stopping_at(STOPPED_AT_STEP):
        _train(bench, form, resumed)
    _train(bench, form, resumed)
    if not resumed.info().resumed:
        raise AssertionError("the second training did not resume")
    examples = unlabelled(bench.demo.splits["test"][:BATCH_SIZE])
    models = TrainedModel(resumed, bench.device), TrainedModel(unbroken, "cpu")
    found, expected = (model.outputs(examples) for model in models)
    models[0].predictions([example.case for example in examples], found)
    first = form.build(models[1].model.task, "cpu")
    moved, expected_move = (_movement(first, model.model.weights()) for model in models)
    resuming = agreement("resumed weights", moved, expected_move, RESUMED)
    return f"{resuming}, {agreement('outputs', _by_key(found), _by_key(expected), RESUMED)}"


class _Stopped(BaseException):
    pass


@contextmanager
def stopping_at(step: int) -> Iterator[None]:
    """End a training at that step, just after its checkpoint."""
    save = Checkpoint.save

    def save_and_stop(state: Checkpoint, *args: Any) -> None:
        if state.step == step:
            save(state, *args)
            raise _Stopped

    with (
        patch.object(loop, "CHECKPOINT_SECONDS", -1),
        patch.object(Checkpoint, "save", save_and_stop),
        suppress(_Stopped),
    ):
        yield


@contextmanager
def without_noise(network: Network) -> Iterator[None]:
    """Each device has its own random numbers, so drop nothing, and draw the rest on the CPU."""
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        elif isinstance(module, nn.RNNBase | nn.MultiheadAttention):
            module.dropout = 0.0
    with ExitStack() as stack:
        stack.enter_context(patch.object(nn.functional, "dropout", lambda kept, *_, **__: kept))
        for name in ("bernoulli", "multinomial", "rand_like", "randn_like"):
            stack.enter_context(patch.object(torch, name, _on_cpu(getattr(torch, name))))
        yield


def gradients_of(network: Network) -> Arrays:
    learned = network.learned().items()
    return {name: value.grad.cpu().numpy() for name, value in learned if value.grad is not None}


def _pretrained(bench: Bench, form: Form) -> str:
    return bench.chat_model if form.needs_chat_model else bench.encoder


def _on_cpu(draw: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda like, *args, **kwargs: draw(like.cpu(), *args, **kwargs).to(like.device)


def _one_step(bench: Bench, form: Form, task: Task, device: str) -> dict[str, Arrays]:
    embedder.cache_clear()  # it keeps vectors, whatever format they were computed in
    network = form.build(task, device)
    items = items_of(bench.demo.splits["train"][:CASES])
    network.load_weights(network.weights())
    network.begin(items)
    with without_noise(network):
        find_gradients(network, by_case(items), step=0)
        loss = network.loss(items).detach().cpu().numpy()
    outputs = _by_key(network.outputs(items))
    return {"loss": {"loss": loss}, "gradients": gradients_of(network), "outputs": outputs}


def _train(bench: Bench, form: Form, folder: ModelFolder) -> None:
    splits = bench.demo.splits
    few = replace(bench.demo, splits={"train": splits["train"][:CASES], "dev": splits["dev"][:2]})
    asked = {**form.asked(_pretrained(bench, form)), "epochs": 1, "batch_size": BATCH_SIZE}
    train_model(find_architecture(form.name), few, asked, folder, str(form), bench.device)


def _movement(first: Network, weights: Arrays) -> Arrays:
    learned = first.learned().items()
    return _joined({name: weights[name] - value.detach().numpy() for name, value in learned})


def _by_key(outputs: Sequence[Arrays]) -> Arrays:
    return {key: np.concatenate([np.ravel(one[key]) for one in outputs]) for key in outputs[0]}


def _joined(arrays: Arrays) -> Arrays:
    return {"the whole": np.concatenate([np.ravel(arrays[name]) for name in sorted(arrays)])}
