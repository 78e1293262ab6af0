"""What `lora` learns from, how it scores, and what its folder holds."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.gpu_check.bench import agreement, in_float32
from benchmarks.gpu_check.networks import Form
from harness import api
from harness.backends import make_backend
from harness.backends.options import ModelOptions
from harness.backends.protocol import Request
from harness.cases import Case, Example
from harness.datasets.splits import write_folder
from harness.errors import InputError
from harness.models.architectures.lora import Lora
from harness.models.inputs.items import by_case, items_of
from harness.models.trained import TrainedModel
from harness.models.training.folder import ModelFolder
from harness.prompting.answers import AnswerForm
from harness.prompting.prompter import Prompter
from harness.prompting.templates import find_template
from tests.models.recording import steady_gradients
from tests.models.toy import toy_cases, toy_dataset
from tests.models.trained import assert_scores_agree_with_decisions, load

SEVERAL = toy_dataset(multi_label=True)


@pytest.fixture(autouse=True)
def full_precision():
    with in_float32():
        yield


@pytest.fixture
def folder(taught, toy_models):
    taught("lora")
    return ModelFolder(toy_models / "lora")


def untrained(dataset, model, **settings):
    form = Form("lora", settings)
    return form.build(form.task(dataset, model, "cpu"), "cpu")


def zero_shot(dataset, case):
    return Prompter(find_template("default", "en"), dataset).messages(case, ())


def adapter_reply(folder, request):
    found = []
    backend = make_backend(f"hf/{folder.weights}/adapter", ModelOptions(max_tokens=30))
    backend.generate(iter([request]), lambda _, reply: found.append(reply))
    return found[0]


def test_the_loss_is_that_of_the_answer_and_its_end_alone(toy, tiny_chat_model):
    example = toy.splits["train"][1]
    tokenizer = AutoTokenizer.from_pretrained(tiny_chat_model)
    prompt = tokenizer.apply_chat_template(zero_shot(toy, example.case), return_dict=False)
    text = json.dumps({name: charge for name, (charge,) in example.charges.items()})
    answer = tokenizer.encode(text + tokenizer.eos_token)
    labels = torch.tensor([[-100] * len(prompt) + answer])
    base = AutoModelForCausalLM.from_pretrained(tiny_chat_model)
    per_token = base(torch.tensor([prompt + answer]), labels=labels).loss.item()
    per_defendant = untrained(toy, tiny_chat_model).loss(items_of([example])).item()
    assert 2 * per_defendant == pytest.approx(len(answer) * per_token, rel=1e-4)


def test_any_defendant_and_any_charge_may_open_the_answer(tiny_chat_model):
    charges = {"Ada": ("theft", "fraud"), "Dov": ("assault",)}
    items = items_of([Example(Case("1", "Rain.", ("Ada", "Dov")), charges)])
    network = untrained(SEVERAL, tiny_chat_model)
    drawn = [network.sample(items, Random(seed))[0] for seed in range(20)]
    openings = {(item.defendant, next(iter(item.example.charges.values()))[0]) for item in drawn}
    assert openings == {("Ada", "theft"), ("Ada", "fraud"), ("Dov", "assault")}
    assert {item.case for item in drawn} == {items[0].case}


def test_under_hf_the_adapter_ranks_each_defendant_as_the_trained_model_does(folder, toy):
    trained, case = TrainedModel(folder), toy.splits["test"][1].case
    for name, output in zip(case.defendants, trained.outputs([Example(case)]), strict=True):
        order = (name, *(other for other in case.defendants if other != name))
        form = AnswerForm(order, toy.charge_names, multi_label=False)
        reply = adapter_reply(folder, Request("", zero_shot(toy, case), form, ranks=True))
        shares = torch.tensor(reply.likelihoods).softmax(0)
        assert np.allclose(output["charges"], shares, atol=1e-3)


def test_under_hf_the_adapter_writes_the_answer_that_it_learned_and_stops(toy, tiny_chat_model):
    example = toy.splits["train"][0]
    write_folder(Path("one"), {"train": [example], "dev": toy.splits["dev"][:1]}, toy.charges)
    with patch.object(Lora, "scored_epochs", 1):  # or dev might keep an early one
        api.train("lora", "one", encoder=tiny_chat_model, epochs=30, learning_rate=0.005)
    folder = ModelFolder(Path("trained_models/lora-one"))
    reply = adapter_reply(folder, Request("", zero_shot(toy, example.case)))
    (name,) = example.case.defendants
    assert (reply.text, reply.outcome) == (f'{{"{name}": "theft"}}', "answered")


def test_without_a_dev_split_it_trains_once_on_four_fifths(cli, tiny_chat_model):
    train = SEVERAL.splits["train"][:10]
    write_folder(Path("own"), {"train": train}, SEVERAL.charges)
    write_folder(Path("more"), {"train": toy_cases("more", 2, multi_label=True)}, SEVERAL.charges)
    flags = ["--encoder", tiny_chat_model, "--epochs", 1, "--extra", "more", "--name", "own"]
    printed = cli("train", "lora", "--dataset", "own", *flags)
    assert printed.count("Fold ") == printed.count("10 cases to learn from, 2 held out") == 1
    assert "one held-out fold" in Path("trained_models/own/README.md").read_text("utf-8")
    trained, cases = load("own"), [example.case for example in train]
    assert (trained.count_seen(cases), trained.count_selected_on(cases)) == (8, 2)
    assert_scores_agree_with_decisions(trained, SEVERAL.splits["dev"])


def test_the_folder_holds_no_base_weight_and_keeps_its_prompt(folder, toy):
    trained, examples = TrainedModel(folder), [Example(toy.splits["test"][0].case)]
    stored = [
        load_file(folder.weights / name)
        for name in ("member-0.safetensors", "adapter/adapter_model.safetensors")
    ]
    assert all(".lora_" in name for weights in stored for name in weights)
    (before,) = trained.outputs(examples)
    Path("prompts").mkdir()
    Path("prompts/default.en.j2").write_text("Something else.")
    (after,) = TrainedModel(folder).outputs(examples)
    assert np.array_equal(before["charges"], after["charges"])


def test_checkpointing_changes_no_gradient(toy, tiny_chat_model):
    batch, found, readings = by_case(items_of(toy.splits["train"][:1])), [], []
    for is_on in (False, True):
        network = untrained(toy, tiny_chat_model, gradient_checkpointing=is_on)
        layer = network.llm.get_base_model().model.layers[0]
        layer.mlp.register_forward_pre_hook(lambda *_, is_on=is_on: readings.append(is_on))
        found.append(steady_gradients(network, batch))
    assert readings == [False, True, True]
    agreement("gradients", *found, 1e-4)


@pytest.mark.parametrize(("fact_tokens", "longest"), [(20, range(90, 130)), (9999, [1536])])
def test_a_long_case_loses_the_end_of_its_facts_and_keeps_the_question(
    toy, tiny_chat_model, capsys, fact_tokens, longest
):
    network = untrained(toy, tiny_chat_model, fact_tokens=fact_tokens)
    short = toy.splits["test"][0].case
    long = replace(short, facts=short.facts + " rain" * 3000)
    whole, cut = map(network.dialogue.prompt, (short, long))
    assert len(cut) in longest
    assert (cut[:45], cut[-20:]) == (whole[:45], whole[-20:])
    network.outputs(items_of([Example(short), Example(long)]))
    assert "1 of 2 cases are too long" in capsys.readouterr().err


def test_a_window_with_no_room_for_facts_is_refused(toy, tiny_chat_model):
    path = Path(shutil.copytree(tiny_chat_model, "narrow"), "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"max_position_embeddings": 530}))
    with pytest.raises(InputError, match="no room for facts"):
        untrained(toy, "narrow").begin(items_of(toy.splits["train"][:1]))


def test_an_adapter_is_refused_as_the_base(cli, folder):
    adapter = folder.weights / "adapter"
    assert "is an adapter" in cli("train", "lora", "--encoder", adapter, status=2)


def test_a_base_folder_that_has_changed_is_reported(folder, capsys):
    trained = TrainedModel(folder)
    task = trained.model.task
    assert "have changed" not in capsys.readouterr().err
    trained.architecture.build(replace(task, revisions=dict.fromkeys(task.revisions, "older")))
    assert "have changed" in capsys.readouterr().err
