"""`harness train`"""

import argparse
import shlex

from harness.cli.flags import add_flags, given
from harness.models.architectures import ARCHITECTURES
from harness.runs.settings import MODELS_FOLDER
from harness.runs.train import TrainSettings, train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("architecture", metavar="ARCHITECTURE", help=", ".join(ARCHITECTURES))
    add_flags(parser, TrainSettings)


def execute(args: argparse.Namespace) -> int:
    settings = TrainSettings.parse(given(args, TrainSettings))
    folder, info = train(args.architecture, settings)
    if info:
        scores = ", ".join(f"{name} {score:.2f}" for name, score in info.dev_scores.items())
        run = ["run", "--dataset", settings.dataset, "--model", f"trained/{folder.path.name}"]
        if settings.models != MODELS_FOLDER:
            run += ["--models", str(settings.models)]
        print(f"Wrote {folder.path} after {info.seconds} s. Held-out scores: {scores}")
        print(f"Score it on the test split with:\n  harness {shlex.join(run)}")
    return 0
