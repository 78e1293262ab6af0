"""The README of a trained model."""

from harness.models.architectures import ARCHITECTURES
from harness.models.folder import CARD_MARK
from harness.models.info import ModelInfo
from harness.models.leaks import describe_left_out


def model_card(name: str, info: ModelInfo) -> str:
    held_out = (
        "the dev split"
        if info.members == 1
        else f"{info.members}-fold cross-validation on train, whose models are averaged"
    )
    chosen = "".join(f", {key} {value}" for key, value in info.choice.items())
    memory = f", peak memory {info.peak_memory_gb} GB" if info.peak_memory_gb else ""
    since = " from its last checkpoint" if info.resumed else ""
    lines = [
        f"# {name}",
        "",
        f"`{info.architecture}` trained on `{info.dataset}`: "
        f"{ARCHITECTURES[info.architecture].summary}. A research aid, not legal advice.",
        "",
        f"    {info.command}",
        "",
        f"Training took {info.seconds} s{since} on {info.hardware}{memory}. {CARD_MARK}",
        "",
        f"Selected on {held_out}{chosen}. Selection flatters these held-out scores; the "
        "leaderboard has the test scores.",
        "",
        "| " + " | ".join(info.dev_scores) + " |",
        "|" + "---|" * len(info.dev_scores),
        "| " + " | ".join(f"{score:.2f}" for score in info.dev_scores.values()) + " |",
    ]
    if info.left_out:
        lines += ["", describe_left_out(info.left_out, cross_validated=info.members > 1)]
    if departures := _departures(info):
        lines += ["", "## Departures from the paper", "", *(f"- {line}" for line in departures)]
    return "\n".join(lines) + "\n"


def _departures(info: ModelInfo) -> list[str]:
    if info.architecture == "joint":  # it follows no paper
        return []
    if info.recipe.encoder_learning_rate:
        stated = _from_wei(info)
    elif info.recipe.entity_model:
        stated = _from_paul(info)
    else:
        stated = {
            "Features are character n-grams for Chinese, and words otherwise. A defendant's own "
            "clauses are a second set of features.": info.architecture == "tfidf-svm"
        }
    return [text for text, holds in stated.items() if holds]


def _from_wei(info: ModelInfo) -> dict[str, object]:
    recipe, ejudge = info.recipe, info.architecture == "ejudge"
    return {
        f"The encoder is `{recipe.encoder}`, trained for {recipe.epochs} epochs in batches of "
        f"{recipe.batch_size} cases at a peak rate of {recipe.encoder_learning_rate}, with 8% "
        "warm-up. The paper has Chinese RoBERTa, 20 epochs, 12 defendants, 1e-5 "
        "and 800 steps.": True,
        f"The embeddings and the lowest {recipe.frozen_share:.0%} of the layers are "
        "frozen.": recipe.frozen_share,
        f"With a BERT or RoBERTa encoder, each training step hides {recipe.token_drop:.0%} of the "
        "facts' tokens from the layers above the frozen ones. Prediction reads "
        "all.": recipe.token_drop and recipe.frozen_share,
        "On a CPU, attention has no dropout.": info.hardware.startswith("cpu"),
        "Facts are read whole, in several windows if need be, not cut at 500 tokens.": True,
        "Each name becomes a letter, in the order in which the facts first give the names, so "
        "neither the list of defendants nor MUD's own letters reach the model.": True,
        f"With a BERT or RoBERTa encoder, the lowest {recipe.shared_share:.0%} of the layers read "
        "a case once for all its defendants, and the defendant does not lead the input as in "
        "eq. 1.": recipe.shared_share,
        "Learned vectors mark the defendant's name, the clauses about them and the other names, "
        "and half of each pooled vector is the mean state of their name.": True,
        "One encoder pass serves all modules: the elements' vector pools that pass's states, "
        "weighting each clause by its probability of being an element. Training uses both the "
        "extracted and the annotated elements, so the oracle setting needs no weights of its "
        "own.": ejudge or recipe.elements,
        "The legal rules are encoded once, by the pretrained encoder.": ejudge
        and not recipe.tune_rules,
        "Rule vectors are centred, and each side of the cosine has a linear projection.": ejudge,
        "The negatives of eq. 6 are the batch's other defendants, not four samples, and the loss "
        "also runs from elements to rules.": ejudge,
        f"τ is {recipe.temperature}, not searched.": ejudge and "--search-t" not in info.command,
        "The grid for β also holds 1, 3, 10 and 30.": ejudge,
        "The ablations reuse these weights. A linear classifier, trained beside the model "
        "without changing it, stands in for the Rule Selector. Without the Verifier, the "
        "likeliest category alone is searched, which is η = 1.": ejudge,
    }


def _from_paul(info: ModelInfo) -> dict[str, object]:
    recipe = info.recipe
    by_sentence = recipe.sentence_encoder or info.architecture == "hier-bert"
    return {
        f"Sentences are read by `{recipe.encoder}`, frozen, with a learned "
        "projection.": by_sentence,
        "A residual connection runs around the sentence-level GRU.": recipe.sentence_encoder,
        f"Word vectors are `{recipe.encoder}`'s for each word alone, frozen, with a learned "
        "projection. The paper's word2vec corpus is not public.": not by_sentence
        and recipe.ablation != "no-pretrained-vectors",
        f"Entities are found by `{recipe.entity_model}`, not spaCy, and the stop words are "
        "scikit-learn's.": recipe.entity_model != "none",
        "Only the defendants' names are masked.": recipe.entity_model == "none",
        f"Adam, with warm-up, decay and gradient clipping, runs {recipe.epochs} epochs "
        f"in batches of {recipe.batch_size} at a peak rate of {recipe.learning_rate}. "
        "The paper has 200 epochs, 64 and 0.001.": True,
        "Dropout of 0.5 acts on word, sentence and document vectors, and nowhere else.": True,
        "The threshold is selected, not fixed at 0.5, and the likeliest charge is always "
        "given.": info.multi_label,
        "The documents are those of the training split. The paper's Train-Doc set is not "
        "public.": recipe.ablation == "document-only",
    }
