"""Strategies, retrievers and predictors that are plain functions, ours or a user's."""

import inspect
import marshal
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.errors import HarnessError, InputError, did_you_mean
from harness.files import digest

Function = Callable[..., Any]


@dataclass(frozen=True)
class Plugin:
    name: str
    function: Function
    source: str | None = None
    """The text of a user's file or function. None where the function is ours."""

    @property
    def identity(self) -> str:
        return self.name if self.source is None else f"{self.name} {digest(self.source)[:16]}"

    @property
    def path(self) -> str:
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        return code.co_filename if code else self.name


def is_users(spec: str | Function) -> bool:
    return callable(spec) or spec.endswith(".py") or ".py:" in spec


def built_in_names(package: str) -> list[str]:
    modules = pkgutil.iter_modules(import_module(package).__path__)
    return [module.name.replace("_", "-") for module in modules if not module.ispkg]


def find_plugin(spec: str | Function, package: str, kind: str) -> Plugin:
    """A user's function, or the one that a module of `package` has under its own name."""
    if callable(spec) or is_users(spec):
        return users_plugin(spec)
    names = built_in_names(package)
    if spec not in names:
        raise InputError(
            f'"{spec}" is not a {kind}.{did_you_mean(spec, names)} '
            f"Use {', '.join(names)} or FILE.py:NAME."
        )
    module = spec.replace("-", "_")
    return Plugin(spec, getattr(import_module(f"{package}.{module}"), module))


def users_plugin(spec: str | Function) -> Plugin:
    if callable(spec):
        return Plugin(getattr(spec, "__name__", "<unnamed>"), spec, _source_of(spec))
    file, _, name = spec.partition(".py:")
    path = Path(f"{file.removesuffix('.py')}.py").expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Give a function as FILE.py:NAME.")
    module = ModuleType(f"harness_plugin_{digest(str(path))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    sys.path.append(str(path.resolve().parent))  # as a script would, it may import its neighbours
    with blaming(str(path)):
        source = decode_source(path.read_bytes())
        exec(compile(source, path, "exec"), vars(module))
    if not callable(function := vars(module).get(name)):
        own = [
            key
            for key, value in vars(module).items()
            if (inspect.isfunction(value) or inspect.isclass(value))
            and value.__module__ == module.__name__
        ]
        raise InputError(
            f'{path} has no function or class "{name}". It has: {", ".join(own) or "none"}. '
            "Give one as FILE.py:NAME."
        )
    return Plugin(f"{path.name}:{name}", function, source)


@contextmanager
def blaming(path: str, occasion: str = "") -> Iterator[None]:
    """Turn an exception in a user's code into one message, with its last line in that file."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, HarnessError) and not isinstance(error, InputError):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f"line {frame.lineno}" for frame in frames if frame.filename == path]
        where = ", ".join(filter(None, [path, *lines[-1:], occasion]))
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{where}: {kind}{error}") from error


def _source_of(function: Function) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # it was typed at a prompt, or is no plain function
        code = getattr(function, "__code__", None)
        return marshal.dumps((code.co_code, code.co_consts), 2).hex() if code else ""
