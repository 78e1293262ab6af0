"""Makes the files in `0.1.0/` with that release's own code, which is commit 863e4e0:

    git worktree add ../released 863e4e0
    PYTHONPATH=../released python tests/released/make.py

Never make them with later code. All cases are model-written, and the `openai/` replies come from a
mock. The folders are archived, as the product's own .gitignore files would hide their contents.
"""

import json
import os
import re
import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from transformers import BertConfig, BertModel, BertTokenizer

import harness
from harness import api
from harness.cases import Case, Charge, Example
from harness.datasets.splits import write_folder
from harness.prompting.answers import format_answer
from tests.loopback import completion, error, prompt_of, scored_facts, serving

OUT = Path(__file__).resolve().parent / "0.1.0"
RELEASE = Path(harness.__file__).parents[1]
LARGE_TENSOR = 4000

TUNED = {"encoder": "encoder", "epochs": 40, "learning_rate": 0.01, "encoder_learning_rate": 0.01}
FROZEN = {"encoder": "encoder", "entity_model": "none", "epochs": 12}
MODELS = {
    "tfidf-svm": ("tfidf-svm", {}),
    "bm25-vote": ("bm25-vote", {}),
    "encoder": ("encoder", TUNED),
    "ejudge": ("ejudge", TUNED),
    "joint-tuned": ("joint", TUNED | {"fine_tune": True, "kept_share": 1, "epochs": 8}),
    "joint-frozen": ("joint", FROZEN),
    "sentence-mtl": ("sentence-mtl", FROZEN),
}
CHINESE = {
    "train": [
        ("赵某趁无人之际翻窗入室，拿走现金三千元。", {"赵某": ("盗窃罪",)}),
        ("钱某谎称能代办入学，骗得家长两万元。", {"钱某": ("诈骗罪",)}),
        ("孙某偷走同事的手机，又冒充同事向其母骗取五千元。", {"孙某": ("盗窃罪", "诈骗罪")}),
    ],
    "test": [
        (
            "周某在车站扒走旅客钱包，吴某虚构工程骗取保证金。",
            {"周某": ("盗窃罪",), "吴某": ("诈骗罪",)},
        ),
        ("郑某夜里撬锁推走摩托车，次日伪造证件骗得押金。", {"郑某": ("盗窃罪", "诈骗罪")}),
    ],
}


def write_datasets():
    demo = api.load_dataset("demo")
    write_folder(Path("english"), {**demo.splits, "train": demo.splits["train"][:24]}, demo.charges)
    splits = {
        split: [
            Example(Case(f"{split}-{number}", facts, tuple(charges)), charges)
            for number, (facts, charges) in enumerate(cases)
        ]
        for split, cases in CHINESE.items()
    }
    write_folder(Path("chinese"), splits, [Charge("盗窃罪"), Charge("诈骗罪")])
    return api.load_dataset("english"), api.load_dataset("chinese")


def write_encoder(dataset):
    text = " ".join(example.case.facts for example in dataset.splits["train"]).lower()
    words = sorted(set(re.findall(r"\w+|\S", f"{text} b c d e")))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained("encoder")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 64}
    torch.manual_seed(0)
    model = BertModel(
        BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, num_attention_heads=2, **sizes)
    )
    model.embeddings.word_embeddings.weight.data *= 10
    model.save_pretrained("encoder")


def coarsen(path):
    """Round the large tensors to a few values each, so that megabytes compress to kilobytes."""
    weights = load_file(path)
    for name, values in weights.items():
        if values.size > LARGE_TENSOR and values.dtype == np.float32 and values.std():
            weights[name] = np.rint(values / values.std()).astype(np.int8) * values.std()
    save_file(weights, path)


def train_models(dataset):
    cases = [example.case for example in dataset.splits["test"]]
    predicted = {}
    for name, (architecture, settings) in MODELS.items():
        spec = api.train(architecture, "english", name=name, **settings)
        coarsen(f"trained_models/{name}/weights/member-0.safetensors")
        predicted[name] = [
            {"charges": one.charges, "confidence": one.confidence}
            for one in api.predict(spec, cases)
        ]
    return predicted


def responder(dataset, shift=0):
    """Right but for every third case. Of the test cases, one is filtered and one overflows."""
    test = dataset.splits["test"]
    numbers = {example.case.facts: number for number, example in enumerate(test)}

    def respond(body, request):
        number = numbers.get(scored_facts(body))
        if number is None:
            return completion("OK")
        if number == 4:
            return error(400, "The prompt was filtered.", code="content_filter")
        if number == 7 and prompt_of(body).count("\nFacts: ") > 2:
            return error(400, "Too many tokens.", code="context_length_exceeded")
        charges = test[number].charges
        if (number + shift) % 3 == 0:
            charges = dict.fromkeys(charges, dataset.charge_names[:1])
        return completion(format_answer(charges, dataset.multi_label))

    return respond


def evaluate(**settings):
    """The settings, beside the run that they gave."""
    return {"settings": settings, "run": api.evaluate(**settings).run[0]}


def ask_models(english, chinese):
    with serving(responder(english)) as server:
        mock = {"model": "openai/mock", "base_url": server.url, "dataset": "english"}
        asked = {
            f"{method}-{decode}": evaluate(**mock, method=method, decode=decode)
            for method in ("zero-shot", "fixed-2", "similar-2")
            for decode in ("free", "constrained")
        }
        renewed = mock | {"model": "openai/renewed"}
        api.evaluate(**renewed)
        server.respond = responder(english, shift=1)
        api.evaluate(**renewed, fresh=True)
        asked["after-fresh"] = evaluate(**renewed)
        server.respond = responder(chinese)
        asked["chinese"] = evaluate(**mock | {"dataset": "chinese"}, method="similar-2")
    return asked


def ask_local_model():
    local = {"dtype": "float32", "device": "cpu", "max_tokens": 8, "dataset": "chinese"}
    asked = evaluate(model="hf/HuggingFaceTB/SmolLM2-135M-Instruct", **local)
    record = json.loads(Path("results/runs", asked["run"], "run.json").read_bytes())
    return asked["settings"] | {"revision": record["settings"]["revision"]}


def store_a_rejection(dataset):
    """In a store of its own: one case gets a 400 of no known kind."""
    os.environ["HARNESS_CACHE"] = "rejected"
    rejected = dataset.splits["test"][2].case.facts
    answer = responder(dataset)

    def respond(body, request):
        if scored_facts(body) == rejected:
            return error(400, "Provider returned error")
        return answer(body, request)

    with serving(respond) as server:
        settings = {"model": "openai/mock", "base_url": server.url, "dataset": "english"}
        api.evaluate(**settings, results="discarded")
    return settings


def score_a_file(dataset):
    lines = [
        json.dumps({"id": e.case.id, "reply": json.dumps(dict.fromkeys(e.charges, "theft"))})
        for e in dataset.splits["test"]
    ]
    Path("answers.jsonl").write_text("\n".join(lines))
    api.score("answers.jsonl", "english", "always-theft")


def describe_runs():
    rows = api.leaderboard().query("source == 'measured' and subset == 'all'")
    return {
        row.run: {
            "model": row.model,
            "acc": row.acc,
            "macro_f1": row.macro_f1,
            "predicted": api.predictions(row.run).predicted.tolist(),
            "outcomes": api.predictions(row.run).outcome.tolist(),
        }
        for row in rows.itertuples()
    }


def archive(name, *folders):
    with tarfile.open(OUT / f"{name}.tar.xz", "w:xz") as file:
        for folder in folders:
            file.add(folder)


def make():
    os.environ["HARNESS_CACHE"] = "cache"
    english, chinese = write_datasets()
    write_encoder(english)
    expected = {"models": train_models(english), "asked": ask_models(english, chinese)}
    expected["local"] = ask_local_model()
    expected["rejected"] = store_a_rejection(english)
    score_a_file(english)
    api.evaluate("trained/tfidf-svm", "english")
    api.evaluate("trained/ejudge", "english", variant=["standard", "oracle"])
    expected["runs"] = describe_runs()
    OUT.mkdir(exist_ok=True)
    (OUT / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", "utf-8")
    for language in ("en", "zh"):
        shutil.copy(RELEASE / f"prompts/default.{language}.j2", OUT)
    archive("datasets", "english", "chinese")
    archive("stores", "cache", "rejected")
    archive("results", "results")
    archive("frozen-encoder", "encoder")
    for name in MODELS:
        archive(f"model-{name}", f"trained_models/{name}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        make()
