"""What to run: a suite file, with flags laid over it."""

import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.backends import BACKENDS
from harness.backends.openai.endpoint import OPENAI_KEY, Endpoint
from harness.backends.options import ModelOptions
from harness.cases import Dataset
from harness.datasets import read_text
from harness.errors import InputError, did_you_mean
from harness.options import flag, listed
from harness.plugins import is_users
from harness.runs.settings import FALLBACK_MODEL, RunSettings, Spec

if TYPE_CHECKING:
    from harness.predictors.protocol import Predictor

SUITES = Path(__file__).parent / "suites"
SAMPLING_TEMPERATURE = 0.7
IN_PROCESS = ("hf", "vllm")
PROMPTING = (
    "method", "template", "strategy", "decode", "fact_tokens", "samples", "retriever", "candidates",
)  # fmt: skip
# Flags that would mislead if they were ignored.
ONLY_FOR = {
    "base_url": ("openai",),
    "batch": ("openai",),
    "variant": ("trained",),
    **dict.fromkeys(("context_window", "revision", "dtype", "engine_arg"), IN_PROCESS),
    **dict.fromkeys(PROMPTING, tuple(BACKENDS)),
}
# These describe the model under test, so a reader does not inherit them.
NOT_FOR_READER = (
    "decode", "max_tokens", "reasoning_effort", "request_field", "revision", "context_window",
    "engine_arg", "samples",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Entry:
    """A model, with the settings as its table in the suite changes them."""

    spec: Spec
    settings: RunSettings
    is_plain: bool = True
    """Whether it has no settings of its own."""

    @property
    def name(self) -> str:
        return self.spec if isinstance(self.spec, str) else getattr(self.spec, "__name__", "")

    @property
    def kind(self) -> str:
        return "function" if is_users(self.spec) else self.name.partition("/")[0]

    @property
    def is_llm(self) -> bool:
        return self.kind in BACKENDS


@dataclass(frozen=True)
class Plan:
    settings: RunSettings
    models: tuple[Entry, ...]
    escalate: Entry | None
    reader: Entry | None
    methods_are_named: bool
    """Whether the methods come from flags, so that none may be skipped."""
    name: str | None = None
    """What the leaderboard calls a file or a function."""
    credit: str | None = None
    check: Callable[["Predictor", Dataset], None] | None = None
    """Where an earlier run is repeated, this sees each predictor before it predicts."""

    @property
    def answering(self) -> list[Entry]:
        return [*self.models, *filter(None, [self.escalate])]

    @property
    def helpers(self) -> list[Entry]:
        return list(filter(None, [self.escalate, self.reader]))


def make_plan(suite: str | Path | None, flags: Mapping[str, Any]) -> Plan:
    where, shared = _read_suite(str(suite)) if suite else ("", {})
    return plan_from(where, shared, flags)


def plan_from(where: str, suite: Mapping[str, Any], flags: Mapping[str, Any]) -> Plan:
    """`where` names the file that the suite's settings come from."""
    shared = dict(suite)
    tables = list(map(_table, listed(shared.pop("model", []))))
    RunSettings.parse(shared, where)
    settings = RunSettings.parse(_overlay(shared, flags))

    def named(spec: Spec | dict[str, Any]) -> list[dict[str, Any]]:
        """A model that the suite also names keeps its server and settings."""
        return [table for table in tables if table.get("model") == spec] or [_table(spec)]

    def entry(table: dict[str, Any], without: tuple[str, ...] = ()) -> Entry:
        own = {key: value for key, value in table.items() if key != "model"}
        ModelOptions.parse(own, where)
        below, above = ({k: v for k, v in d.items() if k not in without} for d in (shared, flags))
        # A helper's own table is the only way to set it apart from the model, so it prevails.
        layers = (below, above, own) if table not in tables else (below, own, above)
        values = _overlay(*layers)
        if RunSettings.parse(values).samples > 1:
            values.setdefault("temperature", SAMPLING_TEMPERATURE)
        return _checked(Entry(table.get("model", ""), RunSettings.parse(values), not own))

    chosen = [table for spec in dict.fromkeys(settings.model) for table in named(spec)] or tables
    # So small a model cannot follow a format, but a user's strategy may take no constraint.
    decode = "free" if any(map(is_users, settings.strategy)) else "constrained"
    fallback = {"model": FALLBACK_MODEL, "decode": settings.decode or decode}
    has_reader = settings.reader and settings.reader != "none"
    plan = Plan(
        settings,
        tuple(map(entry, chosen or [fallback])),
        entry(named(settings.escalate)[0]) if settings.escalate else None,
        entry(named(settings.reader)[0], NOT_FOR_READER)
        if settings.reader and has_reader
        else None,
        "method" in flags,
    )
    servers = [e.settings for e in (*plan.models, *plan.helpers) if e.kind == "openai"]
    _check_keys(servers, flags, where)
    _check_flags(plan, flags)
    return plan


def _table(entry: object) -> dict[str, Any]:
    return _with_underscores(entry) if isinstance(entry, dict) else {"model": entry}


def _checked(entry: Entry) -> Entry:
    is_named = entry.kind in (*BACKENDS, "trained", "file") and entry.name.partition("/")[2]
    if not (isinstance(entry.spec, str) or callable(entry.spec)) or not (
        is_named or entry.kind == "function"
    ):
        raise InputError(
            f'"{entry.spec}" is not a model. Use openai/NAME, vllm/HUB_ID, hf/HUB_ID, '
            "trained/NAME, file/PATH or FILE.py:NAME."
        )
    if entry.is_llm and "rank" in entry.settings.decode:
        if entry.kind not in IN_PROCESS:
            raise InputError(
                f"--decode rank needs the likelihoods of a model in process, and {entry.name} is "
                "on a server. Use hf/HUB_ID or vllm/HUB_ID, or --decode constrained."
            )
        if entry.settings.samples > 1:
            raise InputError("--decode rank has its own confidence and no chance. Drop --samples.")
    if entry.kind == "file" and entry.settings.perturb:
        raise InputError(f"{entry.name} answers the cases as they are. Drop --perturb.")
    return entry


def _check_flags(plan: Plan, flags: Mapping[str, Any]) -> None:
    settings = plan.settings
    for name in flags.keys() & ONLY_FOR:
        users = plan.answering if name in PROMPTING else [*plan.models, *plan.helpers]
        is_set = getattr(settings, name) != RunSettings.model_fields[name].get_default(
            call_default_factory=True
        )
        if is_set and not any(entry.kind in ONLY_FOR[name] for entry in users):
            specs = " or ".join(f"{kind}/NAME" for kind in ONLY_FOR[name])
            raise InputError(f"{flag(name)} needs --model {specs}.")
    if (plan.escalate is None) != (settings.below is None):
        raise InputError("--escalate and --below go together, as in --escalate SPEC --below 0.8.")
    if settings.variant and (settings.ensemble or plan.escalate):
        raise InputError("--variant is for a trained model alone. Drop --ensemble and --escalate.")
    if plan.reader and not plan.reader.is_llm:
        raise InputError(f"--reader takes an LLM or none, and {plan.reader.name} is neither.")
    if settings.candidates and not re.fullmatch(
        r"(similar|trained/.+):[1-9]\d*", settings.candidates
    ):
        raise InputError("--candidates takes trained/NAME:K or similar:K, such as similar:10.")


def _read_suite(name: str) -> tuple[str, dict[str, Any]]:
    packaged = {path.stem: path for path in sorted(SUITES.glob("*.toml"))}
    path = packaged.get(name, Path(name))
    if not path.is_file():
        raise InputError(
            f'No suite or file is called "{name}".{did_you_mean(name, packaged)} '
            f"The suites are: {', '.join(packaged)}."
        )
    try:
        return name, _with_underscores(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None


def _with_underscores(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _overlay(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        if layer.get("base_url", merged.get("base_url")) != merged.get("base_url"):
            merged.pop("api_key_env", None)  # that key was named for another server
        for key, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_tables else value
    return merged


def _check_keys(models: list[RunSettings], flags: Mapping[str, Any], where: str) -> None:
    endpoints = [Endpoint.of(options) for options in models]
    if flags.get("api_key_env"):
        if len({endpoint.url for endpoint in endpoints}) > 1:
            raise InputError(
                f"--api-key-env would send one key to several servers. In {where}, give each "
                "model its own api_key_env."
            )
    elif any(e.key_variable == OPENAI_KEY and not e.from_environment for e in endpoints):
        raise InputError(
            f"{where}: a suite file cannot send {OPENAI_KEY} to another server. Keep that "
            "server's key in a variable of its own."
        )
