"""Loading, budgets and chat formats of the in-process back ends."""

import gc
import json
import os
import sys
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers

from benchmarks.gpu_check.tiny import random_model
from harness import api, hardware
from harness.alignment import without_thinking
from harness.backends import make_backend, vllm
from harness.backends.chat import ChatFormat
from harness.backends.hf import packed, padded
from harness.backends.hf.decoding import FreeDecoder, Ranker
from harness.backends.local import piece_encoder
from harness.backends.options import ModelOptions
from harness.backends.protocol import Request
from harness.backends.ranking import ChargeTree
from harness.errors import HarnessError
from harness.prompting.answers import AnswerForm
from harness.runs.settings import FALLBACK_MODEL
from tests.loopback import rows

SMOL = FALLBACK_MODEL.removeprefix("hf/")
HELLO = [{"role": "user", "content": "Hello"}]
TINY = ["run", "--model", "hf/tiny", "--limit", 2, "--decode", "constrained"]
THINKER = "{{ messages[0].content }}{% if enable_thinking is false %}<think></think>{% endif %}"


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(SMOL)


@pytest.fixture
def tiny(tokenizer):
    model = random_model("llama", len(tokenizer))
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    return model


def replies(backend, *requests):
    found = []
    backend.generate(iter(requests), lambda _, reply: found.append(reply))
    return found


@pytest.mark.parametrize("kind", ["hf", "vllm"])
@pytest.mark.parametrize(
    ("template", "options", "tokens"),
    [
        ("You think step by step, with reason. {{ messages }}", {}, 512),
        (THINKER, {}, 8192),
        ("{{ messages }}<|start|>assistant<|channel|>", {}, 8192),
        ("Draft in [THINK] first. {{ messages }}", {}, 8192),
        (THINKER, {"max_tokens": 99}, 99),
        (THINKER, {"request_field": {"chat_template_kwargs": {"enable_thinking": False}}}, 512),
    ],
)
def test_the_chat_template_decides_the_default_budget(kind, template, options, tokens):
    for name, text in {
        "chat_template.jinja": template,
        "tokenizer_config.json": json.dumps({"chat_template": template}),
    }.items():
        Path(folder := name[:4]).mkdir()
        Path(folder, name).write_text(text)  # there are no weights to load
        identity = make_backend(f"{kind}/{folder}", ModelOptions(**options)).identity
        assert identity.get("sampling", identity)["max_tokens"] == tokens


def test_a_thinkers_budget_fits_a_small_window(tiny):
    Path("tiny/chat_template.jinja").write_text(THINKER)
    backend = make_backend("hf/tiny", ModelOptions(context_window=24))
    long = Request("b", [{"role": "user", "content": "Hello " * 13}])
    too_long, written = replies(backend, Request("a", HELLO), long)
    assert (too_long.outcome, written.completion_tokens) == ("too_long", 12)


@pytest.mark.parametrize(
    "written",
    [
        "<|channel|>analysis<|message|>Arson?<|end|><|start|>assistant"
        "<|channel|>final<|message|>Theft",
        "[THINK]Arson?[/THINK]Theft",
        "Arson?</think>Theft",
        "Theft<|end|>",
    ],
)
def test_thinking_that_control_tokens_mark_stays_apart_from_the_answer(written):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    controls = ["<|channel|>", "<|message|>", "<|end|>", "<|start|>", "[THINK]", "[/THINK]"]
    tokenizer.add_tokens(controls, special_tokens=True)
    text = ChatFormat(SMOL, tokenizer, ModelOptions()).decode(tokenizer.encode(written))
    assert without_thinking(text).strip() == "Theft"
    assert ("Arson?" in text) == ("Arson?" in written)


def test_a_tokenizer_needs_only_what_vllms_protocol_promises(tokenizer):
    """Mistral's has neither `chat_template` nor `added_tokens_decoder`."""
    promised = ("apply_chat_template", "all_special_tokens", "decode")
    bare = SimpleNamespace(**{name: getattr(tokenizer, name) for name in promised})
    request = Request("", [{"role": "user", "content": f"a {tokenizer.eos_token} b"}])
    bare_tokens, tokens = (
        ChatFormat(SMOL, one, ModelOptions()).encode(request) for one in (bare, tokenizer)
    )
    assert bare_tokens == tokens


def test_a_folders_own_tokenizer_code_is_trusted_when_asked(cli, tiny, monkeypatch):
    seen, load = {}, transformers.AutoTokenizer.from_pretrained

    def spy(name, **arguments):
        seen.update(arguments, kernels=os.environ["USE_HUB_KERNELS"])
        return load(name, **arguments)

    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", spy)
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    cli(*TINY, "--engine-arg", "trust_remote_code=true", "--engine-arg", "token=secret")
    assert seen == {"trust_remote_code": True, "token": "secret", "kernels": "0"}


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda: Path("tiny/model.safetensors").write_text("x"), "Cannot load"),
        (lambda: Path("tiny/chat_template.jinja").unlink(), "no chat template"),
        (lambda: Path("tiny/adapter_config.json").write_text("{"), "Cannot load"),
    ],
)
def test_a_model_that_does_not_load_gets_one_message(cli, tiny, damage, said):
    damage()
    printed = cli(*TINY, "--method", "zero-shot", "--method", "fixed-1", status=2)
    assert printed.count(said) == 1 and "sentencepiece" not in printed


def test_a_missing_vllm_gets_one_message(cli, tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)
    printed = cli("run", "--model", "vllm/tiny", "--suite", "llm-fewshot", status=2)
    assert printed.count("needs the vllm extra") == 1


def test_an_error_that_is_kept_does_not_keep_the_model(tiny, monkeypatch):
    loaded = []

    def broken(model, sequences):
        loaded.append(weakref.ref(model))
        raise RuntimeError("device-side assert")

    monkeypatch.setattr(packed, "_step", broken)
    with pytest.raises(HarnessError) as kept:
        api.evaluate("hf/tiny", limit=2)
    gc.collect()
    assert "device-side assert" in str(kept.value)
    assert [model() for model in loaded] == [None]


def test_numbers_that_overflow_are_no_score(cli, tiny):
    with torch.no_grad():
        tiny.model.norm.weight.fill_(60000)
    tiny.save_pretrained("tiny")
    assert "--dtype float32" in cli(*TINY, "--dtype", "float16", status=1)
    assert not rows()


@pytest.mark.parametrize(
    ("cuda", "mps", "bf16", "expected"),
    [
        (True, False, True, ("cuda", "bfloat16")),
        (True, False, False, ("cuda", "float16")),
        (False, True, False, ("mps", "float16")),
        (False, False, True, ("cpu", "bfloat16")),
        (False, False, False, ("cpu", "float32")),
    ],
)
def test_the_default_device_and_number_format(monkeypatch, cuda, mps, bf16, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: bf16)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": bf16})
    device = hardware.choose_device()
    assert (device.type, hardware.generation_dtype(device)) == expected


LONGROPE = {
    "rope_type": "longrope",
    "factor": 8.0,
    "original_max_position_embeddings": 32,
    "short_factor": [1.0] * 4,
    "long_factor": [9.0] * 4,
}


@pytest.mark.parametrize(
    ("rope", "positions"), [({"rope_type": "dynamic", "factor": 8.0}, 32), (LONGROPE, 256)]
)
def test_rescaled_positions_do_not_tie_a_reply_to_its_batch(tokenizer, rope, positions):
    def written(prompts):
        settings = {"rope_parameters": rope | {"rope_theta": 1e4}}
        model = random_model("llama", max_position_embeddings=positions, **settings)
        assert not packed.supports(model.config)
        decoders = [FreeDecoder(prompt, 10, (), tokenizer.decode) for prompt in prompts]
        list(padded.generate_padded(model, decoders, 4))
        return [decoder.tokens for decoder in decoders]

    prompts = [list(range(3, 3 + length)) for length in (90, 40, 12, 8)]
    assert written(prompts) == [written([prompt])[0] for prompt in prompts]


@pytest.mark.parametrize("multi_label", [False, True])
def test_vllms_ranking_adds_up_to_hfs(tiny, tokenizer, monkeypatch, multi_label):
    """A stand-in engine gives a real model's log probabilities. This checks nothing of vLLM."""

    def output(prompt, params):
        assert len(params.logprob_token_ids) <= 2
        logits = tiny(torch.tensor([prompt["prompt_token_ids"]]), logits_to_keep=1).logits
        chances = logits[0, -1].log_softmax(-1)
        step = {t: SimpleNamespace(logprob=chances[t].item()) for t in params.logprob_token_ids}
        return SimpleNamespace(outputs=[SimpleNamespace(logprobs=[step])])

    engine = SimpleNamespace(
        model_config=SimpleNamespace(max_model_len=2048),
        get_tokenizer=lambda: tokenizer,
        generate=lambda prompts, params, **_: list(map(output, prompts, params)),
    )
    parameters = SimpleNamespace(SamplingParams=SimpleNamespace)
    monkeypatch.setitem(sys.modules, "vllm.sampling_params", parameters)
    monkeypatch.setattr(vllm.VllmBackend, "_start", lambda _: engine)
    monkeypatch.setattr(vllm, "MOST_SCORED_TOKENS", 2)
    form = AnswerForm(("Ann",), ("诈骗罪", "theft", "arson", "fraud", "fraud by post"), multi_label)
    request = Request("", HELLO, form, ranks=True)
    (reply,) = replies(make_backend("vllm/tiny", ModelOptions()), request)
    prompt = ChatFormat(SMOL, tokenizer, ModelOptions()).encode(request)
    ranker = Ranker(ChargeTree(prompt, form, piece_encoder(tokenizer)))
    list(packed.generate_packed(tiny, [ranker], 1))
    assert reply.likelihoods == pytest.approx(ranker.reply.likelihoods, abs=2e-3)


def test_a_model_in_process_writes_cases_under_a_price_and_a_cap(cli, tiny):
    command = ("data", "write", "--dataset", "demo", "--model", "hf/tiny", "--out", "out.jsonl")
    command += ("--cases", 3, "--max-tokens", 4, "--batch-size", 1, "--price", "hf/tiny=0,250000")
    assert "spent 2.0000 on 2 requests" in cli(*command, "--max-cost", 2, status=1)
    printed = cli(*command, "--max-cost", 2, status=1)
    assert "spent 1.0000" in printed
    assert "3  cut off" in printed
