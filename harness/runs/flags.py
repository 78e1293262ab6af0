"""The settings that make one run and no other, as `run.json` keeps them: in a suite's form."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.backends.local import public_arguments
from harness.backends.openai.endpoint import Endpoint
from harness.backends.options import ModelOptions
from harness.plugins import is_users
from harness.runs.info import Part, RunInfo, parts_of
from harness.runs.plan import Entry, Plan
from harness.runs.settings import RunSettings, Spec

OF_THE_COMMAND = {"results", "fresh", "dry_run", "max_cost", "batch", "device", "batch_size"}
IN_THE_LABEL = {"dataset", "split", "limit", "method", "template", "decode", "variant"}
NAMING = {"model", "escalate", "reader", "strategy", "retriever", "seed", "price"}
FROM_PYTHON = "<function>"
OLDER_VARIANTS = ("oracle", "no-category-selector", "no-rule-selector", "no-verifier")


def flags_of(plan: Plan, entries: Sequence[Entry], seed: int, info: RunInfo) -> dict[str, Any]:
    """A plan makes many runs. This is the one of these models, this seed and this label."""
    settings = plan.settings
    flags = _chosen(settings, settings.model_fields_set - NAMING)
    flags["model"] = list(map(_table, entries))
    if plan.escalate:
        flags["escalate"] = _table(plan.escalate)
    if settings.reader:
        flags["reader"] = _table(plan.reader) if plan.reader else "none"
    if variants := [name for name in settings.variant if name in info.variant.split("+")]:
        flags["variant"] = variants
    for entry in (entry for entry in (*entries, *plan.helpers) if entry.kind == "openai"):
        if not entry.settings.base_url:  # the environment may name another server next time
            flags["base_url"] = Endpoint.of(entry.settings).url
    if settings.seed:
        flags["seed"] = seed
    if "retriever" in settings.model_fields_set:
        flags["retriever"] = _spec(settings.retriever)
    for strategy in filter(is_users, settings.strategy):
        if any(_is_strategy_of(strategy, part) for part in parts_of(info)):
            flags["strategy"] = _spec(strategy)
    return flags


def _table(entry: Entry) -> dict[str, Any]:
    own = entry.settings.model_fields_set & ModelOptions.model_fields.keys()
    return {"model": _spec(entry.spec), **({} if entry.is_plain else _chosen(entry.settings, own))}


def _chosen(settings: RunSettings, names: set[str]) -> dict[str, Any]:
    """No secret is kept: neither a hub token, nor a key that was typed for its variable's name."""
    chosen = settings.model_dump(mode="json", include=names - OF_THE_COMMAND - IN_THE_LABEL)
    if "engine_arg" in chosen:
        chosen["engine_arg"] = public_arguments(chosen["engine_arg"])
    if (chosen.get("api_key_env") or "") not in os.environ:
        chosen.pop("api_key_env", None)
    return chosen


def _spec(spec: Spec) -> str:
    return spec if isinstance(spec, str) else FROM_PYTHON


def _is_strategy_of(spec: Spec, part: Part) -> bool:
    name = Path(spec).name if isinstance(spec, str) else getattr(spec, "__name__", "<unnamed>")
    return bool(name == part.label["strategy"])


def older_flags(info: RunInfo) -> dict[str, Any]:
    """For a run that has no flags: as much of them as its settings and its variant tell."""
    parts = parts_of(info)
    flags: dict[str, Any] = {"model": list(map(_older_table, parts))}
    for word in info.variant.split("+"):
        name, _, value = word.partition("-")
        if name in ("facts", "samples", "retriever", "candidates", "below"):
            flags["fact_tokens" if name == "facts" else name] = value
        if word in OLDER_VARIANTS:
            flags["variant"] = word
    servers = [part.settings.get("endpoint") for part in parts]
    flags["base_url"] = next(filter(None, servers), None)
    for table, server in zip(flags["model"], servers, strict=True):
        if server and server != flags["base_url"]:
            table["base_url"] = server
    if "below" in flags:
        flags["escalate"] = flags["model"].pop()
    flags["ensemble"] = len(flags["model"]) > 1
    if "shuffle" in info.settings:
        flags |= {"perturb": "shuffle", "seed": info.settings["shuffle"]}
    elif info.seed is not None and not parts[0].is_trained:
        flags["seed"] = info.seed
    for part in (part for part in parts if "backend" in part.settings):
        flags["multi_label"] = part.settings.get("multi_label")
        if (reader := part.settings.get("reader", "none")) != part.label["model"]:
            flags["reader"] = reader
    return flags


def _older_table(part: Part) -> dict[str, Any]:
    settings = part.settings
    if "file_hash" in settings:
        return {"model": f"file/{part.details.get('file', '')}"}
    if "backend" not in settings:
        return {"model": part.label["model"] if part.is_trained else FROM_PYTHON}
    fields = settings.get("request", {}) | settings.get("sampling", {})
    fields.pop("model", None)
    if template_fields := settings.get("chat_template_kwargs"):
        fields["chat_template_kwargs"] = template_fields
    table = {"model": part.label["model"], "engine_arg": settings.get("engine_args", {})}
    if settings["backend"] == "hf":
        own = {key: settings.get(key) for key in ("dtype", "max_tokens", "context_window")}
        return (
            table | own | {"temperature": settings.get("temperature", 0), "request_field": fields}
        )
    budget = "max_completion_tokens" if settings["backend"] == "openai" else "max_tokens"
    return table | {
        "temperature": fields.pop("temperature", None),
        "max_tokens": fields.pop(budget, None),
        "reasoning_effort": fields.pop("reasoning_effort", None),
        "request_field": fields,
    }
