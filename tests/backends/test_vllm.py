"""Opt-in: these run where the vllm extra is installed. They need no GPU and generate nothing."""

import dataclasses
import inspect
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.backends.vllm import MOST_SCORED_TOKENS
from harness.runs.settings import FALLBACK_MODEL
from tests.loopback import rows

vllm = pytest.importorskip("vllm")

SMOL = FALLBACK_MODEL.removeprefix("hf/")
MODEL = ["--model", f"vllm/{SMOL}"]


@pytest.fixture
def engine(monkeypatch):
    """vllm.LLM's place is taken by a recorder that binds each call to the real signatures."""
    from vllm.engine.arg_utils import EngineArgs
    from vllm.logprobs import Logprob
    from vllm.tokenizers import get_tokenizer

    real, calls = vllm.LLM, SimpleNamespace(params=[], adapters=[])

    class Recorder:
        model_config = SimpleNamespace(max_model_len=830, dtype="bfloat16")

        def __init__(self, **arguments):
            bound = inspect.signature(real).bind(**arguments).arguments
            assert set(bound.get("kwargs", ())) <= {f.name for f in dataclasses.fields(EngineArgs)}
            calls.arguments = arguments

        def get_tokenizer(self):
            inspect.signature(real.get_tokenizer).bind(self)
            return get_tokenizer(SMOL)

        def generate(self, prompts, params, **rest):
            inspect.signature(real.generate).bind(self, prompts, params, **rest)
            calls.params += params
            calls.adapters.append(rest["lora_request"])
            return [self.answer(*pair) for pair in zip(prompts, params, strict=True)]

        def answer(self, prompt, params):
            assert set(prompt) <= set(vllm.TokensPrompt.__annotations__)
            names = params.structured_outputs.json["required"] if params.structured_outputs else []
            text = json.dumps(dict.fromkeys(names, "theft"))
            scored = {token: Logprob(-token / 1e4) for token in params.logprob_token_ids or ()}
            steps = [scored] if scored else None
            output = vllm.CompletionOutput(0, text, [1, 2], None, steps, finish_reason="stop")
            return vllm.RequestOutput("0", None, prompt["prompt_token_ids"], None, [output], True)

    monkeypatch.setattr(vllm, "LLM", Recorder)
    return calls


def test_calls_fit_the_real_package(cli, engine):
    parallel = {
        "tensor_parallel_size": 2,
        "pipeline_parallel_size": 2,
        "distributed_executor_backend": "ray",
    }
    flags = [f"--engine-arg={key}={value}" for key, value in parallel.items()]
    cli("run", *MODEL, *flags, "--context-window", 830, "--method", "similar-4")
    assert engine.arguments.items() >= (parallel | {"max_model_len": 830}).items()
    assert {(p.temperature, p.max_tokens, p.structured_outputs) for p in engine.params} == {
        (0, 512, None)
    }
    assert (rows()[0]["shortened"], rows()[0]["completion_tokens"]) == ("16", "32")


def test_the_schema_compiles_in_vllms_grammar_engine(cli, engine):
    import xgrammar
    from xgrammar.testing import _is_grammar_accept_string as accepts

    cli("run", *MODEL, "--decode", "constrained", "--limit", 1)
    schema = engine.params[0].structured_outputs.json
    grammar = xgrammar.Grammar.from_json_schema(json.dumps(schema))
    assert accepts(grammar, json.dumps(dict.fromkeys(schema["required"], "theft")))
    assert not accepts(grammar, json.dumps(dict.fromkeys(schema["required"], "arson")))
    assert "constrained" in Path("results/leaderboard.csv").read_text(encoding="utf-8")


def test_ranking_scores_chosen_tokens_and_keeps_the_prefix_cache(cli, engine):
    from vllm.sampling_params import MAX_LOGPROB_TOKEN_IDS

    cli("run", *MODEL, "--decode", "rank", "--limit", 1)
    assert MOST_SCORED_TOKENS <= MAX_LOGPROB_TOKEN_IDS
    assert {(p.max_tokens, p.skip_reading_prefix_cache) for p in engine.params} == {(1, False)}
    assert all(p.num_logprobs == len(p.logprob_token_ids) for p in engine.params)
    assert (rows()[0]["decode"], rows()[0]["unanswered"]) == ("rank", "0")


def test_each_sample_has_a_seed_of_its_own(cli, engine):
    from vllm.sampling_params import SamplingType

    cli("run", *MODEL, "--decode", "constrained", "--samples", 3, "--limit", 2)
    assert {(p.temperature, p.sampling_type) for p in engine.params} == {
        (0.7, SamplingType.RANDOM_SEED)
    }
    assert len({p.seed for p in engine.params}) == len(engine.params) >= 4


def test_an_adapters_calls_fit_the_real_package(cli, engine):
    from vllm.config import LoRAConfig

    Path("adapter").mkdir()
    config = {"peft_type": "LORA", "base_model_name_or_path": SMOL, "r": 12}
    Path("adapter/adapter_config.json").write_text(json.dumps(config))
    cli("run", "--model", "vllm/adapter", "--decode", "constrained", "--limit", 1)
    assert (engine.arguments["model"], engine.arguments["enable_lora"]) == (SMOL, True)
    assert LoRAConfig(max_lora_rank=engine.arguments["max_lora_rank"]).max_lora_rank >= 12
    assert {request.lora_path for request in engine.adapters} == {"adapter"}


@pytest.mark.parametrize("field", ["top_p=7", "no_such_field=1"])
def test_a_rejected_field_gets_a_clear_message(cli, engine, field):
    assert "vLLM rejects" in cli("run", *MODEL, "--request-field", field, status=2)
