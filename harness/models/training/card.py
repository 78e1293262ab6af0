"""The README of a trained model."""

from collections.abc import Sequence

from harness.models.training.folder import CARD_MARK
from harness.models.training.info import ModelInfo


def model_card(
    name: str,
    info: ModelInfo,
    summary: str,
    notes: Sequence[str],
    departures: Sequence[str],
    on_dev: bool,
) -> str:
    if on_dev:
        held_out = "the dev split"
    elif info.members == 1:
        held_out = "one held-out fold of train, with no cross-validation"
    else:
        held_out = f"{info.members}-fold cross-validation on train, whose models are averaged"
    chosen = "".join(f", {key} {value}" for key, value in info.choice.items())
    memory = f", peak memory {info.peak_memory_gb} GB" if info.peak_memory_gb else ""
    since = " from its last checkpoint" if info.resumed else ""
    lines = [
        f"# {name}",
        "",
        f"`{info.architecture}` trained on `{info.dataset}`. {summary}".rstrip(),
        "A research aid, not legal advice.",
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
    lines += [line for note in notes for line in ("", note)]
    if departures:
        lines += ["", "## Departures from the paper", "", *(f"- {line}" for line in departures)]
    return "\n".join(lines) + "\n"
