"""Flags made from a class of options, so that each setting is described once."""

import argparse
import json
from collections.abc import Collection
from typing import Any, Literal, get_args, get_origin

from harness.options import Options, flag


def add_flags(
    parser: argparse.ArgumentParser,
    options: type[Options],
    only: Collection[str] | None = None,
    computed_defaults: bool = False,
) -> None:
    """Where defaults are computed, none is shown, and every switch has a `--no-` form."""
    for name, field in options.model_fields.items():
        if only is not None and name not in only:
            continue
        kinds = (field.annotation, *get_args(field.annotation))
        choices = [c for kind in kinds if get_origin(kind) is Literal for c in get_args(kind)]
        how: dict[str, Any] = {"choices": choices} if choices else {"metavar": "VALUE"}
        if bool in kinds:
            is_switch = field.default is False and not computed_defaults
            how = {"action": "store_true" if is_switch else argparse.BooleanOptionalAction}
        elif get_origin(field.annotation) is tuple:
            how["action"] = "append"
        elif get_origin(field.annotation) is dict:
            how = {"action": _Pairs, "metavar": "KEY=VALUE"}
        has_default = field.default and not (field.default_factory or computed_defaults)
        shown = f" (default: {field.default})" if has_default else ""
        text = (field.description or "") + shown
        parser.add_argument(flag(name), default=argparse.SUPPRESS, help=text, **how)


def given(args: argparse.Namespace, options: type[Options]) -> dict[str, Any]:
    """The settings that the user typed."""
    return {name: value for name, value in vars(args).items() if name in options.model_fields}


class _Pairs(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, pair: Any, option: Any = None) -> None:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            parser.error(f"{option} takes KEY=VALUE: {self.help}")
        try:
            value = json.loads(text)
        except ValueError:
            if text.startswith(("{", "[")):
                parser.error(f"{option} {pair} is not JSON. Put 'single quotes' around it all.")
            value = {"true": True, "false": False}.get(text.lower(), text)
        setattr(namespace, self.dest, getattr(namespace, self.dest, {}) | {key: value})
