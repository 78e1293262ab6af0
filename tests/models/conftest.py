from dataclasses import replace
from functools import cache

import pytest

from benchmarks.gpu_check.networks import Form
from benchmarks.gpu_check.tiny import write_chat_model, write_encoder
from harness import api
from harness.datasets.splits import write_folder
from harness.models.architectures import find_architecture
from harness.models.trained import TrainedModel
from harness.models.training.folder import ModelFolder
from harness.options import flag
from tests.models.toy import toy_dataset

BRISK = {"epochs": 6, "batch_size": 8, "learning_rate": 0.005}
LESSONS = {
    "ctm": {"epochs": 10},
    "ejudge": {"epochs": 8, "encoder_learning_rate": 0.003, "token_drop": 0},
    "encoder": {"encoder_learning_rate": 0.003, "token_drop": 0},
    "han-siamese": {"epochs": 16, "learning_rate": 0.01},
    "lora": {"epochs": 12, "batch_size": 4},
}
"""What an architecture needs beyond BRISK to learn the toy cases."""


@pytest.fixture(scope="session")
def toy():
    return toy_dataset()


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory, toy):
    folder = tmp_path_factory.mktemp("data") / "toy"
    write_folder(folder, toy.splits, toy.charges)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, demo, toy):
    """A randomly initialised BERT over the demo's and the toy's words, with a window of 64."""
    both = replace(demo, splits={**demo.splits, "toy": toy.splits["train"]})
    both = replace(both, charges=demo.charges + toy.charges)
    return str(write_encoder(tmp_path_factory.mktemp("encoder"), both))


@pytest.fixture(scope="session")
def tiny_chat_model(tmp_path_factory, toy):
    """A randomly initialised Llama over the toy's words."""
    return str(write_chat_model(tmp_path_factory.mktemp("chat"), toy, layers=1))


@pytest.fixture(scope="session")
def pretrained_for(tiny_encoder, tiny_chat_model):
    return lambda form: tiny_chat_model if form.needs_chat_model else tiny_encoder


@pytest.fixture(scope="session")
def settings_for(pretrained_for):
    """Settings under which an architecture learns the toy cases, offline."""

    def settings(architecture, **changed):
        known = find_architecture(architecture).recipe_type.model_fields
        brisk = {key: value for key, value in BRISK.items() if key in known}
        own = brisk | LESSONS.get(architecture, {}) | changed
        form = Form(architecture, own)
        return form.asked(pretrained_for(form))

    return settings


@pytest.fixture
def flags_for(settings_for):
    def flags(architecture, **changed):
        pairs = settings_for(architecture, **changed).items()
        return [flag(key) if value is True else f"{flag(key)}={value}" for key, value in pairs]

    return flags


@pytest.fixture(scope="session")
def toy_models(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="session")
def taught(toy_folder, toy_models, settings_for):
    """Opens a model that has learned the toy cases. Each is trained once for all tests."""

    @cache
    def train(architecture, **changed):
        name = "-".join([architecture, *changed])
        settings = settings_for(architecture, **changed)
        api.train(architecture, toy_folder, name=name, models=toy_models, **settings)
        return ModelFolder(toy_models / name)

    return lambda architecture, **changed: TrainedModel(train(architecture, **changed))
