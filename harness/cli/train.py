"""`harness train`"""

import argparse
import shlex
from collections.abc import Sequence

from harness.cli.flags import add_flags, given
from harness.errors import InputError
from harness.models.architectures import NAMES, find_architecture
from harness.plugins import is_users
from harness.runs.settings import MODELS_FOLDER
from harness.runs.train import TrainSettings, train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "architecture",
        metavar="ARCHITECTURE",
        help=f"{', '.join(NAMES)}, or FILE.py:NAME. Name one, and --help lists its own settings",
    )
    add_flags(parser, TrainSettings)


def parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """The architecture decides which flags there are, so it is found first."""
    before = ["", *words]
    named = [(b, word) for b, word in zip(before, words, strict=False) if _may_name(word)]
    if not named:
        find_architecture(parser.parse_known_args(words)[0].architecture)  # it names the fault
    _, spec = min(named, key=lambda pair: pair[0].startswith("--") and "=" not in pair[0])
    architecture = find_architecture(spec)
    own = set(architecture.recipe_type.model_fields) - set(TrainSettings.model_fields)
    add_flags(parser, architecture.recipe_type, own, computed_defaults=True)
    parser.description = architecture.summary
    args, unknown = parser.parse_known_args(words)
    if unknown:
        raise InputError(f"{architecture.name} has no use for {unknown[0]}. Leave it out.")
    args.architecture = architecture
    return args


def _may_name(word: str) -> bool:
    return word in NAMES or is_users(word)


def execute(args: argparse.Namespace) -> int:
    settings = TrainSettings.parse(given(args, TrainSettings))
    asked = given(args, args.architecture.recipe_type) | given(args, TrainSettings)
    run = ["run", "--dataset", settings.dataset]
    for folder, info in train(args.architecture, asked):
        if info:
            scores = ", ".join(f"{name} {score:.2f}" for name, score in info.dev_scores.items())
            print(f"Wrote {folder.path} after {info.seconds} s. Held-out scores: {scores}")
            run += ["--model", f"trained/{folder.path.name}"]
    if settings.models != MODELS_FOLDER:
        run += ["--models", str(settings.models)]
    if "--model" in run:
        print(f"Score it on the test split with:\n  harness {shlex.join(run)}")
    return 0
