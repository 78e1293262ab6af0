import json
from copy import deepcopy
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers.processors import TemplateProcessing

from benchmarks.gpu_check.tiny import random_model
from harness.backends.chat import ChatFormat
from harness.backends.hf import attention, packed, padded
from harness.backends.hf.backend import TransformersBackend
from harness.backends.hf.decoding import ConstrainedDecoder, FreeDecoder, Ranker, sampler
from harness.backends.options import ModelOptions
from harness.backends.protocol import Request
from harness.backends.ranking import ChargeTree
from harness.prompting.answers import AnswerForm
from harness.runs.settings import FALLBACK_MODEL
from tests.loopback import lines_of, rows

SMOL = FALLBACK_MODEL.removeprefix("hf/")
ENGINES = [packed.generate_packed, padded.generate_padded]


@pytest.fixture
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(SMOL)


def plain_generate(model, prompt, count, stop):
    tokens = torch.tensor([prompt])
    return model.generate(
        tokens,
        attention_mask=torch.ones_like(tokens),
        max_new_tokens=count,
        do_sample=False,
        eos_token_id=stop,
    )[0].tolist()


@pytest.mark.parametrize("batch_size", [1, 3])
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", sorted(packed.MODEL_TYPES))
def test_engines_give_plain_generates_tokens(tokenizer, kind, engine, batch_size):
    model = random_model(kind)
    assert packed.supports(model.config)
    shared = torch.randint(3, 100, (700,)).tolist()
    prompts = [
        shared[:n] + end for n, end in [(700, []), (700, []), (600, [5]), (9, [7, 8]), (1, [])]
    ]
    expected = [plain_generate(model, prompt, 12, 2) for prompt in prompts]
    decoders = [FreeDecoder(prompt, 12, {2}, tokenizer.decode) for prompt in prompts]
    assert sorted(engine(model, decoders, batch_size)) == [0, 1, 2, 3, 4]
    assert [decoder.tokens for decoder in decoders] == expected


def test_attention_in_blocks_equals_the_fused_kernel():
    queries, cache = torch.randn(1, 6, 300, 8), torch.randn(2, 2, 450, 8)
    expected = attention.attend(queries, cache, 0.3)
    assert torch.allclose(attention._attend_in_blocks(queries, cache, 0.3), expected, atol=1e-5)


def test_replies_read_a_shared_stem_once_and_still_equal_plain_generate(tokenizer, monkeypatch):
    model, stems = random_model("llama"), set()
    shared = torch.randint(3, 100, (900,)).tolist()
    prompts = [[*shared[:n], last] for n in (900, 880, 300, 20) for last in (3, 4)]
    expected = [plain_generate(model, prompt, 4 + 3 * n, None) for n, prompt in enumerate(prompts)]

    def together(queries, caches, stem, scale):
        stems.add((len(caches), stem))
        return attention.attend_together(queries, caches, stem, scale)

    monkeypatch.setattr(packed, "attend_together", together)
    decoders = [
        FreeDecoder(prompt, 4 + 3 * n, (), tokenizer.decode) for n, prompt in enumerate(prompts)
    ]
    list(packed.generate_packed(model, decoders, 8))
    assert [decoder.tokens for decoder in decoders] == expected
    assert {(4, 880), (2, 300)} <= stems


@pytest.mark.parametrize("multi_label", [False, True])
def test_constrained_replies_fit_their_form_on_either_engine(tokenizer, multi_label):
    charges = ("诈骗罪", "合同诈骗罪", "fraud", "fraud by post", 'a "quoted" one')
    names = [("",), ("刘某", "刘某某"), ('O"Neil', "<被告人A>", "C")]
    forms = [AnswerForm(defendants, charges, multi_label) for defendants in names]
    found = []
    for engine in ENGINES:
        decoders = [
            ConstrainedDecoder([5] * (n + 1), 400, form, tokenizer.encode)
            for n, form in enumerate(forms)
        ]
        list(engine(random_model("llama", len(tokenizer)), decoders, 2))
        found.append([decoder.reply.text for decoder in decoders])
        for n, (decoder, form) in enumerate(zip(decoders, forms, strict=True)):
            assert form.accepts(decoder.reply.text)
            assert decoder.tokens[n + 1 :] == tokenizer.encode(decoder.reply.text)
    assert found[0] == found[1]


def test_a_prompt_has_one_bos_and_no_control_token_from_the_case(tokenizer):
    bos = (tokenizer.bos_token, tokenizer.bos_token_id)
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(f"{bos[0]} $A", None, [bos])
    tokenizer.chat_template = "{{ bos_token }}{{ messages[0].content }}{{ eos_token }}"
    request = Request("", [{"role": "user", "content": f"a {tokenizer.eos_token} b"}])
    tokens = ChatFormat(SMOL, tokenizer, ModelOptions()).encode(request)
    assert tokenizer.encode("a")[0] == tokens[0] == tokenizer.bos_token_id
    assert (tokens.count(tokenizer.bos_token_id), tokens.count(tokenizer.eos_token_id)) == (1, 1)


def test_the_real_model_replies_as_plain_generate_does_in_fp32(cli, tokenizer):
    Path("brief.j2").write_text("{{ case.facts }}\nName the crime in one word.")
    flags = ["--dtype", "float32", "--max-tokens", 60, "--limit", 2, "--template", "brief.j2"]
    cli("run", "--model", FALLBACK_MODEL, *flags, "--reader", "none")
    (row,) = rows()
    assert row["decode"] == "free"
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype="float32")
    for line in lines_of(row):
        prompt = tokenizer.apply_chat_template(line["messages"], add_generation_prompt=True)[
            "input_ids"
        ]
        written = plain_generate(model, prompt, 60, tokenizer.eos_token_id)[len(prompt) :]
        assert line["reply"] == tokenizer.decode(written, skip_special_tokens=True)


def test_the_fallback_is_constrained_and_loses_demonstrations_to_its_window(cli, demo, monkeypatch):
    command = ["run", "--method", "similar-4", "--limit", 3, "--context-window", 830]
    assert "--dataset mud" in cli(*command)
    (row,) = rows()
    assert (row["decode"], row["unanswered"], row["shortened"]) == ("constrained", "0", "3")
    for line in lines_of(row):
        assert 0 < len(line["demonstrations"]) < 4
        assert set(json.loads(line["reply"]).values()) <= set(demo.charge_names)
    monkeypatch.delattr(TransformersBackend, "generate")
    cli(*command)
    cli("run", "--suite", "llm-fewshot", "--dry-run")


def test_a_lack_of_memory_shrinks_the_batch(cli, tokenizer, monkeypatch):
    random_model("llama", len(tokenizer)).save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    command = ["run", "--model", "hf/tiny", "--decode", "constrained", "--fresh"]
    cli(*command)
    expected, step = lines_of(rows()[0]), packed._step

    def cramped(model, sequences):
        if len(sequences) > 2:
            raise torch.OutOfMemoryError
        step(model, sequences)

    monkeypatch.setattr(packed, "_step", cramped)
    cli(*command)
    assert lines_of(rows()[0]) == expected


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_ranking_equals_each_answer_scored_alone(tokenizer, engine, multi_label):
    model = random_model("llama", len(tokenizer))
    charges = ("诈骗罪", "合同诈骗罪", "fraud", "fraud by post")
    form = AnswerForm(("Ann", "Bo"), charges, multi_label)
    prompts = [[5, 6, 7] * 200, [5, 6, 7] * 200 + [9], [8]]
    rankers = [Ranker(ChargeTree(prompt, form, tokenizer.encode)) for prompt in prompts]
    beside = FreeDecoder([*prompts[0], 60], 5, (), tokenizer.decode)
    assert sorted(engine(deepcopy(model), [*rankers, beside], 2)) == [0, 1, 2, 3]
    assert beside.tokens == plain_generate(model, [*prompts[0], 60], 5, None)

    def likelihood(stem, answer):
        tokens = torch.tensor([stem + answer])
        chances = model(tokens, logits_to_keep=len(answer) + 1).logits[0].log_softmax(-1)
        return chances[range(len(answer)), answer].sum()

    shapes = [' ["{}"],', ' ["{}",'] if multi_label else [' "{}",']
    for prompt, ranker in zip(prompts, rankers, strict=True):
        stem = prompt + tokenizer.encode('{"Ann":')
        for charge, found in zip(charges, ranker.reply.likelihoods, strict=True):
            each = [likelihood(stem, tokenizer.encode(shape.format(charge))) for shape in shapes]
            assert found == pytest.approx(torch.stack(each).logsumexp(0).item(), abs=2e-3)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_sample_depends_on_its_seed_and_not_on_its_batch(tokenizer, engine):
    def written(seeds, batch_size):
        decoders = [
            FreeDecoder([5, 6], 8, (), tokenizer.decode, sampler(1.0, seed)) for seed in seeds
        ]
        list(engine(random_model("llama"), decoders, batch_size))
        return [tuple(decoder.tokens) for decoder in decoders]

    together = written([1, 2, 3], 3)
    assert len(set(together)) == 3
    assert written([3, 1], 1) == [together[2], together[0]]


def test_samples_follow_the_tempered_distribution():
    draw, logits = sampler(0.5, 0), torch.tensor([0.8, 0.2]).log()
    assert sum(draw(logits) for _ in range(3000)) / 3000 == pytest.approx(1 / 17, abs=0.015)
