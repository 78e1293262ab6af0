"""The `harness` command: find the subcommand, run it, and turn errors into one message."""

import argparse
import gc
import io
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from harness.errors import HarnessError
from harness.progress import note

COMMANDS = {
    "run": "evaluate models on a dataset and update the leaderboard",
    "train": "train a model on a dataset",
    "score": "align and score a file of replies or predictions",
    "rerun": "repeat a run from its record",
    "rescore": "read and score stored replies again, with no request",
    "predict": "give the charges for new cases",
    "leaderboard": "print the leaderboard",
    "compare": "test whether two runs really differ",
    "report": "write the HTML report",
    "plot": "write a figure as PDF, SVG or PNG",
    "prompts": "list, copy, preview and check templates",
    "data": "list, check, split and write datasets, and find doubtful labels",
}
INTERRUPTED = 130
# Imports and datasets make many objects and no garbage. Python's default is 700.
OBJECTS_PER_COLLECTION = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    argv = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="harness", description="Which model gives each defendant the right charge?"
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    parse: Callable[[], argparse.Namespace] = partial(parser.parse_args, argv)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:  # only the chosen command pays for its imports
            command = import_module(f"harness.cli.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(execute=command.execute)
            if hasattr(command, "parse"):
                parse = partial(command.parse, subparser, argv[1:])
    try:
        args = parse()
        return args.execute(args)
    except HarnessError as error:
        note(f"harness: {error}")
        return error.exit_status
    except BrokenPipeError:
        return 1
    except OSError as error:
        note(f"harness: {error}")
        return 1
    except KeyboardInterrupt:
        note("harness: interrupted. The same command resumes the work.")
        return INTERRUPTED
