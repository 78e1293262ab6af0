"""Finding Jinja2 templates, and rendering them strictly in a sandbox."""

import json
import traceback
from collections.abc import Collection, Mapping
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

from jinja2 import StrictUndefined, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.cases import Language
from harness.datasets import read_text
from harness.errors import InputError, did_you_mean
from harness.files import write_text

Message = dict[str, str]

SUFFIX = ".j2"
USER_FOLDER = Path("prompts")
_IN_WHEEL = Path(__file__).parent / "packaged"
PACKAGED_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "prompts"
_GIVEN: ContextVar[Collection[str]] = ContextVar("variables", default=())


class Shown:
    """A dataclass whose every field a template may read."""

    __slots__ = ()


class _Undefined(StrictUndefined):
    @property
    def _undefined_message(self) -> str:
        if self._undefined_hint or not isinstance(self._undefined_name, str):
            return super()._undefined_message
        owner = self._undefined_obj
        valid = [field.name for field in fields(owner)] if is_dataclass(owner) else _GIVEN.get()
        hint = did_you_mean(self._undefined_name, valid) or f" There are: {', '.join(valid)}."
        return f'"{self._undefined_name}" is not defined.{hint}'


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # Our records' fields are plain data, and checking them took most of a rendering.
        if attribute in getattr(type(obj), "__dataclass_fields__", ()) and isinstance(obj, Shown):
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)


_ENVIRONMENT = _Sandbox(undefined=_Undefined, trim_blocks=True, lstrip_blocks=True)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
# Jinja's `tojson` is for HTML, and would show <被告人A> as \u003c被告人A\u003e.
_ENVIRONMENT.filters["quoted"] = partial(json.dumps, ensure_ascii=False)


class Template:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.stem
        self.text = read_text(path).replace("\r\n", "\n")
        try:
            tree = _ENVIRONMENT.parse(self.text)
            self._compiled = _ENVIRONMENT.from_string(self.text)
        except TemplateSyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.message}") from None
        constants = {
            node.target.name: str(node.node.value)
            for node in tree.find_all(nodes.Assign)
            if isinstance(node.target, nodes.Name) and isinstance(node.node, nodes.Const)
        }
        self.strategy = constants.get("strategy", "")
        """The strategy that it is written for, if it says."""
        self.answer_marker = constants.get("answer_marker", "")
        reads_charges = any(node.name == "charges" for node in tree.find_all(nodes.Name))
        self.shows_definitions = reads_charges and "definition" in self.text

    def render(self, variables: Mapping[str, Any]) -> list[Message]:
        """The user message, after a system message if the template sets `system`."""
        _GIVEN.set(variables.keys())
        try:
            module = self._compiled.make_module(dict(variables))
            contents = {"system": str(getattr(module, "system", "")), "user": str(module)}
        except Exception as error:  # a template is the user's code, and can raise anything
            frames = traceback.extract_tb(error.__traceback__)
            lines = [
                f", line {self._compiled.get_corresponding_lineno(frame.lineno or 0)}"
                for frame in frames
                if frame.filename == "<template>"
            ]
            cause = str(error)
            if "no loader" in cause:
                cause = "a template stands alone, and cannot include or extend another."
            raise InputError(f"{self.path}{''.join(lines[-1:])}: {cause}") from None
        return [{"role": role, "content": text} for role, text in contents.items() if text]


def available_templates() -> dict[str, Path]:
    """Templates by name. One in ./prompts hides a packaged one of the same name."""
    return {
        path.stem: path
        for folder in (PACKAGED_FOLDER, USER_FOLDER)
        for path in sorted(folder.glob(f"*{SUFFIX}"))
    }


def find_template(name: str, language: Language) -> Template:
    """The template in a file, or the one called `NAME` or `NAME.LANGUAGE`."""
    if Path(name).is_file():
        return Template(Path(name))
    available = available_templates()
    for candidate in (name.removesuffix(SUFFIX), f"{name}.{language}"):
        if candidate in available:
            return Template(available[candidate])
    raise _unknown(name)


def copy_template(name: str, new_name: str | None = None) -> list[Path]:
    """Copy a template, in each language that `name` covers, into ./prompts."""
    if new_name and Path(new_name).name != new_name:
        raise InputError(f'"{new_name}" must be a plain name. The copy goes into ./prompts.')
    available, name = available_templates(), name.removesuffix(SUFFIX)
    stem = (new_name or name).removesuffix(SUFFIX)
    copies = {
        USER_FOLDER / f"{stem}{ending}{SUFFIX}": available[name + ending]
        for ending in ("", *(f".{language}" for language in get_args(Language)))
        if name + ending in available
    }
    if not copies:
        raise _unknown(name)
    for target in filter(Path.exists, copies):
        raise InputError(
            f"{target} already exists. Edit it, or name the copy: harness prompts copy {name} mine"
        )
    for target, source in copies.items():
        write_text(target, read_text(source))
    return list(copies)


def _unknown(name: str) -> InputError:
    available = available_templates()
    return InputError(
        f'No template or file is called "{name}".{did_you_mean(name, available)} '
        f"The templates are: {', '.join(available)}."
    )
