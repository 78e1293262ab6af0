"""The architectures: their defaults, what they need from a dataset, and where they depart."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from harness.cases import Dataset
from harness.errors import InputError, did_you_mean
from harness.models.base import Model
from harness.models.recipe import Recipe
from harness.options import flag

Defaults = dict[str, Any]

FEW_CASES = 500


def _on_gpu(device: str | None) -> bool:
    from harness.hardware import choose_device

    return choose_device(device).type == "cuda"


def _fine_tuning(
    dataset: Dataset, asked: Recipe, device: str | None, cpu_epochs: int = 4
) -> Defaults:
    name = "bert-base-chinese" if dataset.language == "zh" else "bert-base-uncased"
    shared = {"encoder": f"google-bert/{name}", "learning_rate": 5e-4}
    if _on_gpu(device):  # the MUD paper's recipe; five cases hold about its 12 defendants
        schedule = {"epochs": 20, "batch_size": 5, "encoder_learning_rate": 1e-5}
        return shared | schedule | {"frozen_share": 0.0, "shared_share": 0.0, "token_drop": 0.0}
    epochs = cpu_epochs if len(dataset.splits["train"]) > FEW_CASES else 15
    schedule = {"epochs": epochs, "batch_size": 8, "encoder_learning_rate": 8e-5}
    return shared | schedule | {"frozen_share": 0.33, "shared_share": 0.9, "token_drop": 0.3}


def _ejudge(dataset: Dataset, asked: Recipe, device: str | None) -> Defaults:
    return _fine_tuning(dataset, asked, device, 6) | {
        "temperature": 0.1,
        "tune_rules": _on_gpu(device),
    }


def _encoder(dataset: Dataset, asked: Recipe, device: str | None) -> Defaults:
    return _fine_tuning(dataset, asked, device) | {"elements": False}


def _hierarchical(dataset: Dataset, asked: Recipe, device: str | None) -> Defaults:
    english = dataset.language == "en"
    vectors = "all-mpnet-base-v2" if english else "paraphrase-multilingual-MiniLM-L12-v2"
    return {
        "encoder": f"sentence-transformers/{vectors}",
        "entity_model": "dslim/bert-base-NER" if english else "none",
        "epochs": 12,
        "batch_size": 4,
        "learning_rate": 3e-3,
    }


def _hier_bert(dataset: Dataset, asked: Recipe, device: str | None) -> Defaults:
    return _hierarchical(dataset, asked, device) | {
        "encoder": _fine_tuning(dataset, asked, device)["encoder"]
    }


def _sentence_mtl(dataset: Dataset, asked: Recipe, device: str | None) -> Defaults:
    return _hierarchical(dataset, asked, device) | {"sentence_encoder": False, "ablation": None}


def _joint(dataset: Dataset, asked: Recipe, device: str | None) -> Defaults:
    many = len(dataset.splits["train"]) > FEW_CASES
    if not (many if asked.fine_tune is None else asked.fine_tune):
        schedule = {"epochs": 6, "batch_size": 8, "learning_rate": 1e-3}
        return _hierarchical(dataset, asked, device) | schedule | {"fine_tune": False}
    return {
        "fine_tune": True,
        "encoder": _fine_tuning(dataset, asked, device)["encoder"],
        "epochs": 8,
        "batch_size": 8,
        "learning_rate": 1e-3,
        "encoder_learning_rate": 1e-4,
        "kept_share": 0.75,
        "frozen_share": 0.2,
        "token_drop": 0.15,
    }


@dataclass(frozen=True)
class Architecture:
    implementation: str
    summary: str
    defaults: Callable[[Dataset, Recipe, str | None], Defaults] = lambda *_: {}
    needs: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    """What `harness run --variant` can ask of its finished weights."""

    def load(self) -> type[Model]:
        module, name = self.implementation.split(":")
        return getattr(import_module(f"harness.models.{module}"), name)


_HIERARCHICAL = "hierarchical:HierarchicalNetwork"
ARCHITECTURES = {
    "joint": Architecture(
        "joint.network:Joint",
        "our own model: one reading of a case, and one decision for all its defendants",
        _joint,
    ),
    "ejudge": Architecture(
        "ejudge:EJudge",
        "EJudge (Wei et al., 2024): crime elements, category, legal rule and a verifier",
        _ejudge,
        ("crime elements", "categories", "definitions"),
        ("oracle", "no-category-selector", "no-rule-selector", "no-verifier"),
    ),
    "encoder": Architecture(
        "classifier:EncoderClassifier", "a fine-tuned encoder with a linear classifier", _encoder
    ),
    "sentence-mtl": Architecture(
        _HIERARCHICAL,
        "the sentence-level multi-task model (Paul et al., 2020)",
        _sentence_mtl,
        ("sentence labels", "definitions"),
    ),
    "fla": Architecture(
        _HIERARCHICAL,
        "FLA: fact-driven attention over the charges' definitions",
        _hierarchical,
        ("definitions",),
    ),
    "han": Architecture(_HIERARCHICAL, "a hierarchical attention network", _hierarchical),
    "han-siamese": Architecture(
        _HIERARCHICAL,
        "two hierarchical attention networks that match facts to definitions",
        _hierarchical,
        ("definitions",),
    ),
    "hier-bert": Architecture(
        _HIERARCHICAL, "BERT sentence vectors under a Bi-GRU with attention", _hier_bert
    ),
    "bigru": Architecture(_HIERARCHICAL, "a Bi-GRU with attention, per sentence", _hierarchical),
    "tfidf-svm": Architecture("svm:TfidfSvm", "TF-IDF features and a linear SVM per charge"),
    "bm25-vote": Architecture("vote:Bm25Vote", "a vote of the most similar training cases"),
}


def find_architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise InputError(
            f'"{name}" is not an architecture.{did_you_mean(name, ARCHITECTURES)} '
            f"There are: {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[name]


def variants_of(name: str, recipe: Recipe) -> tuple[str, ...]:
    return ("oracle",) if recipe.elements else ARCHITECTURES[name].variants


def complete_recipe(name: str, asked: Recipe, dataset: Dataset, device: str | None) -> Recipe:
    """Fill in the defaults, after refusing a dataset or a setting that does not suit."""
    architecture = find_architecture(name)
    _check_needs(name, asked, dataset)
    defaults = architecture.defaults(dataset, asked, device)
    chosen = asked.model_dump(exclude_none=True)
    if unused := set(chosen) - {"seed", "subset", *defaults}:
        raise InputError(f"{name} has no use for {flag(min(unused))}. Leave it out.")
    if asked.sentence_encoder and asked.ablation == "no-pretrained-vectors":
        raise InputError("--sentence-encoder uses no word vectors, so there are none to leave out.")
    return Recipe.parse(defaults | chosen)


def _check_needs(name: str, recipe: Recipe, dataset: Dataset) -> None:
    train = dataset.splits.get("train", ())
    if not train or not all(example.charges for example in train):
        raise InputError(
            f"{dataset.name} has no labelled training split. `harness data split` makes one from "
            "a file of labelled cases."
        )
    present = {
        "crime elements": any(any(example.elements.values()) for example in train),
        "sentence labels": any(example.sentence_charges for example in train),
        "categories": all(charge.category for charge in dataset.charges),
        "definitions": all(charge.definition for charge in dataset.charges),
    }
    needs = set(ARCHITECTURES[name].needs)
    if recipe.elements:
        needs.add("crime elements")
    if recipe.ablation == "document-only":
        needs.discard("sentence labels")
    if missing := [need for need in present if need in needs and not present[need]]:
        raise InputError(
            f"{name} needs {' and '.join(missing)}, which {dataset.name} lacks. docs/datasets.md "
            "shows how to give them; encoder and tfidf-svm need only charges."
        )
