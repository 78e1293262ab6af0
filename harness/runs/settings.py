"""What to run: a suite file, with flags laid over it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeFloat, NonNegativeInt, PositiveInt

from harness.backends import BACKENDS
from harness.backends.openai.endpoint import OPENAI_KEY, Endpoint
from harness.backends.options import ModelOptions
from harness.cases import Language
from harness.datasets import read_text
from harness.errors import InputError, did_you_mean
from harness.options import flag

SUITES = Path(__file__).parent / "suites"
MODELS_FOLDER = Path("trained_models")
FALLBACK_MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
# Flags that would mislead if they were ignored.
ONLY_FOR = {
    "base_url": ("openai",),
    "variant": ("trained",),
    **dict.fromkeys(("context_window", "revision", "dtype", "engine_arg"), ("hf", "vllm")),
    **dict.fromkeys(("method", "template", "decode", "fact_tokens"), tuple(BACKENDS)),
}


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, Path) else item for item in values]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Source = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]


class RunSettings(ModelOptions):
    dataset: Source = "demo"
    """demo, mud, aci, lawbench, or the path of a file or folder of cases"""
    split: str = "test"
    """train, dev or test"""
    model: Names = ()
    """openai/NAME, vllm/HUB_ID, hf/HUB_ID or trained/NAME; repeatable"""
    method: Names = ()
    """zero-shot, fixed-N or similar-N; repeatable"""
    template: Names = ()
    """a template's name or file; repeatable"""
    language: Language | None = None
    """language of the template (default: the cases')"""
    fact_tokens: PositiveInt | None = None
    """cut the facts in prompts after this many tokens; the MUD paper used 500"""
    variant: Names = ()
    """trained/: standard, oracle or one of ejudge's ablations; repeatable"""
    limit: PositiveInt | None = None
    """score a fixed random sample of this many cases"""
    seed: NonNegativeInt = 0
    """draws the fixed demonstrations and the shuffle"""
    perturb: Literal["shuffle"] | None = None
    """reorder each case's defendants and swap their names to match"""
    fresh: bool = False
    """set aside the model's stored replies, because it has changed under the same name"""
    dry_run: bool = False
    """count requests, tokens and cost; send nothing"""
    input_price: NonNegativeFloat | None = None
    """for --dry-run: price of a million prompt tokens"""
    output_price: NonNegativeFloat | None = None
    """for --dry-run: price of a million reply tokens"""
    results: Path = Path("results")
    """folder of run folders and the leaderboard"""
    models: Path = MODELS_FOLDER
    """folder of trained models"""


@dataclass(frozen=True)
class Plan:
    settings: RunSettings
    models: tuple[tuple[str, RunSettings], ...]
    """Each model's spec, with the settings as its entry in the suite changes them."""
    methods_are_named: bool
    """Whether the methods come from flags, so that none may be skipped."""


def make_plan(suite: str | Path | None, flags: Mapping[str, Any]) -> Plan:
    where, shared = _read_suite(str(suite)) if suite else ("", {})
    entries = _listed(shared.pop("model", []))
    RunSettings.parse(shared, where)
    settings = RunSettings.parse(_overlay(shared, flags))
    if not (settings.model or entries):
        entries = [{"model": FALLBACK_MODEL, "decode": settings.decode or "constrained"}]
    tables = [_with_underscores(e) if isinstance(e, dict) else {"model": e} for e in entries]
    if settings.model:  # a model that the suite also names keeps its server and settings
        tables = [
            table
            for spec in dict.fromkeys(settings.model)
            for table in [t for t in tables if t.get("model") == spec] or [{"model": spec}]
        ]
    models = []
    for table in tables:
        spec = _check_spec(table.pop("model", ""))
        ModelOptions.parse(table, where)
        models.append((spec, RunSettings.parse(_overlay(shared, table, flags))))
    _check_keys([o for spec, o in models if spec.startswith("openai/")], flags, where)
    kinds = {spec.partition("/")[0] for spec, _ in models}
    for name in flags.keys() & ONLY_FOR:
        if getattr(settings, name) and not kinds & set(ONLY_FOR[name]):
            specs = " or ".join(f"{kind}/NAME" for kind in ONLY_FOR[name])
            raise InputError(f"{flag(name)} needs --model {specs}.")
    return Plan(settings, tuple(models), "method" in flags)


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


def _check_spec(spec: object) -> str:
    kind, _, name = str(spec).partition("/")
    if kind not in (*BACKENDS, "trained") or not name:
        raise InputError(
            f'"{spec}" is not a model. Use openai/NAME, vllm/HUB_ID, hf/HUB_ID or trained/NAME.'
        )
    return str(spec)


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
