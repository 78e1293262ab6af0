"""LoRA adapters under `hf/` and `vllm/`."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import peft
import pytest
import torch
from huggingface_hub.errors import EntryNotFoundError
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.gpu_check.tiny import write_chat_model
from harness.backends import make_backend
from harness.backends.options import ModelOptions
from harness.backends.protocol import Request
from harness.errors import InputError
from tests.loopback import rows

HELLO = [{"role": "user", "content": "Hello"}]
OPTIONS = ModelOptions(max_tokens=6, dtype="float32")


@pytest.fixture(scope="module")
def chat_model(tmp_path_factory, demo):
    return write_chat_model(tmp_path_factory.mktemp("chat"), demo)


@pytest.fixture
def adapted(chat_model):
    """The folders `base` and `adapter`, and the two together as peft runs them."""
    shutil.copytree(chat_model, "base")
    config = peft.LoraConfig(r=12, lora_alpha=48, init_lora_weights=False, task_type="CAUSAL_LM")
    model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained("base"), config)
    model.save_pretrained("adapter")
    return model


def configure(**changed):
    path = Path("adapter/adapter_config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changed))


def reply_of(spec):
    found = []
    make_backend(spec, OPTIONS).generate(iter([Request("", HELLO)]), lambda _, r: found.append(r))
    return found[0]


def test_hf_replies_as_peft_does_and_not_as_the_base(adapted):
    tokenizer = AutoTokenizer.from_pretrained("base")
    prompt = tokenizer.apply_chat_template(HELLO, return_dict=False)
    tokens = adapted.generate(input_ids=torch.tensor([prompt]), max_new_tokens=6, do_sample=False)
    expected = tokenizer.decode(tokens[0, len(prompt) :], skip_special_tokens=True)
    assert reply_of("hf/adapter").text == expected != reply_of("hf/base").text


def test_an_adapters_own_tokenizer_is_used(adapted):
    before = reply_of("hf/adapter").prompt_tokens
    tokenizer = AutoTokenizer.from_pretrained("base")
    tokenizer.chat_template += "{{ eos_token }}"
    tokenizer.save_pretrained("adapter")
    assert reply_of("hf/adapter").prompt_tokens == before + 1
    assert make_backend("vllm/adapter", OPTIONS).engine_arguments["tokenizer"] == "adapter"


@pytest.mark.parametrize("kind", ["hf", "vllm"])
@pytest.mark.parametrize("file", ["adapter/adapter_model.safetensors", "base/model.safetensors"])
def test_the_identity_covers_adapter_and_base(adapted, kind, file):
    before = make_backend(f"{kind}/adapter", OPTIONS).identity
    Path(file).write_text("other weights")
    assert make_backend(f"{kind}/adapter", OPTIONS).identity != before
    plain = make_backend(f"{kind}/base", OPTIONS).identity
    assert before.keys() - plain.keys() == {"base_model", "base_revision"}


def test_an_adapter_makes_a_row(cli, adapted):
    cli("run", "--model", "hf/adapter", "--limit", 1, "--decode", "constrained")
    assert (rows()[0]["model"], rows()[0]["unanswered"]) == ("hf/adapter", "0")


def test_a_hub_adapter_pins_itself_and_the_base_that_it_names(adapted, monkeypatch):
    configure(base_model_name_or_path="org/base", revision="v1")
    shutil.move("adapter", "aaa")
    shutil.move("base", "bbb")
    snapshots = {
        ("org/adapter", None): "aaa",
        ("org/adapter", "aaa"): "aaa",
        ("org/base", "v1"): "bbb",
        ("org/base", "bbb"): "bbb",
    }

    def download(model, name, revision, token):
        if not (path := Path(snapshots[model, revision], name)).exists():
            raise EntryNotFoundError(name)
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    backend = make_backend("vllm/org/adapter", OPTIONS)
    pinned = [backend.identity[key] for key in ("revision", "base_model", "base_revision")]
    assert pinned == ["aaa", "org/base", "bbb"]
    assert backend.engine_arguments["revision"] == "bbb"


def test_vllm_starts_on_the_base_and_names_the_adapter_in_each_call(adapted, monkeypatch):
    calls = {}

    class Engine:
        model_config = SimpleNamespace(max_model_len=100, dtype="float32")

        def __init__(self, **arguments):
            calls.update(arguments)

        def get_tokenizer(self):
            return AutoTokenizer.from_pretrained(calls["model"])

        def generate(self, prompts, params, use_tqdm, lora_request):
            calls["lora_request"] = lora_request
            written = SimpleNamespace(text="theft", token_ids=[1], finish_reason="stop")
            return [SimpleNamespace(outputs=[written], prompt_token_ids=[1])]

    modules = {
        "vllm": {"LLM": Engine},
        "vllm.lora.request": {"LoRARequest": lambda name, number, path: (number, path)},
        "vllm.sampling_params": {"SamplingParams": dict, "StructuredOutputsParams": dict},
    }
    for name, members in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
    reply_of("vllm/adapter")
    lora = {"enable_lora": True, "max_lora_rank": 16, "lora_request": (1, "adapter")}
    assert calls == {"model": "base", "dtype": "float32", **lora}


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"peft_type": "PROMPT_TUNING"}, "merge_and_unload"),
        ({"base_model_name_or_path": None}, "base_model_name_or_path"),
        ({"base_model_name_or_path": "./gone"}, 'names its base. Cannot load "./gone"'),
        ({"target_modules": ["k_proj"]}, "missing adapter keys"),
    ],
)
def test_an_adapter_that_cannot_be_applied_is_refused(adapted, changed, said):
    configure(**changed)
    with pytest.raises(InputError, match=said):
        reply_of("hf/adapter")
