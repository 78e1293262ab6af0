"""From a run's record back to a plan: on its own cases for `rerun`, on new ones for `--like`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.backends.openai.endpoint import Endpoint
from harness.backends.options import ModelOptions
from harness.errors import InputError
from harness.files import cache_folder, digest, write_text
from harness.hub import pin_revision
from harness.options import flag
from harness.plugins import is_users
from harness.prompting.templates import SUFFIX
from harness.runs.drift import note_drift, refuse_drift
from harness.runs.flags import FROM_PYTHON, older_flags
from harness.runs.folder import Run
from harness.runs.info import Part
from harness.runs.plan import Plan, plan_from
from harness.runs.staleness import model_folder

CHANGEABLE = (
    "dataset", "models", "results", "base_url", "api_key_env", "concurrency", "timeout", "device",
    "batch_size", "fresh", "price", "max_cost", "batch",
)  # fmt: skip
"""Where things are, and how the work is done. All else is the run's."""


def plan_again(run: Run, changes: Mapping[str, Any]) -> Plan:
    """It names whatever has changed since, and goes ahead."""
    suite = _suite(run, changes) | {"split": run.info.split, "limit": run.info.limit}
    plan = _plan(run, suite, changes)
    name = run.info.model if len(run.parts) == 1 else None
    credit = run.info.details.get("credit")
    return replace(plan, name=name, credit=credit, check=partial(note_drift, run))


def plan_like(run: Run, changes: Mapping[str, Any]) -> Plan:
    """It refuses a predictor that is no longer the one that was evaluated."""
    if "oracle" in run.info.variant.split("+"):
        raise InputError(f"{run.name} was given annotated elements, which new cases lack.")
    if any("file_hash" in part.settings for part in run.parts):
        raise InputError(f"{run.name} scored a file of answers, which has none for new cases.")
    suite = _suite(run, changes) | {"perturb": None}
    if all(part.is_trained and not part.settings.get("spellings") for part in run.parts):
        del suite["dataset"]  # the models know their charges, so it need not be on this machine
    return replace(_plan(run, suite, changes), check=partial(refuse_drift, run))


def recorded_template(run: Run) -> Path | None:
    """The run's template as a file, whatever has become of the one that it was read from."""
    for part in (part for part in run.parts if "template_text" in part.details):
        text, name = part.details["template_text"], Path(part.label["template"]).name
        path = cache_folder() / "templates" / digest(text)[:16] / f"{name}{SUFFIX}"
        write_text(path, text)
        return path
    return None


def _plan(run: Run, suite: dict[str, Any], changes: Mapping[str, Any]) -> Plan:
    for name in sorted(changes.keys() - {*CHANGEABLE, "dry_run"}):
        raise InputError(f"{run.name} sets {flag(name)} itself. Drop that flag.")
    return plan_from(str(run.path / "run.json"), suite, changes)


def _suite(run: Run, changes: Mapping[str, Any]) -> dict[str, Any]:
    suite = dict(run.info.flags or older_flags(run.info))
    tables = [*suite["model"], *filter(None, [suite.get("escalate")])]
    named = [*(table["model"] for table in tables), suite.get("strategy"), suite.get("retriever")]
    if FROM_PYTHON in named:
        raise InputError(
            f"{run.name} ran a Python function, and its record does not say where that is. "
            "Put it in a file, and evaluate it as FILE.py:NAME."
        )
    if "base_url" in changes and len({p.settings.get("endpoint") for p in run.parts} - {None}) > 1:
        raise InputError(f"{run.name} used several servers, and --base-url would make them one.")
    tables = [
        _overruled(table | _pinned(part, suite | table), changes)
        for table, part in zip(tables, run.parts, strict=True)
    ]
    if "escalate" in suite:
        suite["escalate"] = tables.pop()
    if isinstance(suite.get("reader"), dict):
        suite["reader"] = _overruled(suite["reader"], changes)
    suite |= {"model": tables, "dataset": run.info.source, "price": _prices(run)}
    for part in run.parts:
        if part.is_trained:
            suite["models"] = model_folder(run, part).parent
        elif "backend" in part.settings:
            suite |= {"method": part.label["method"], "template": recorded_template(run)}
            if not is_users(suite.get("strategy", "")):
                suite["strategy"] = part.label["strategy"]
    if suite.get("base_url") and suite["base_url"] == Endpoint.of(ModelOptions.parse({})).url:
        del suite["base_url"]  # so that it gets the environment's key
    return suite


def _prices(run: Run) -> dict[str, list[float]]:
    """Those behind the row's cost, which the command that last wrote it may not have given."""
    return {
        spec: [one for one in map(price.get, ("input", "output", "cached")) if one is not None]
        for spec, price in run.info.prices.items()
    }


def _pinned(part: Part, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """An LLM's way of decoding and, if the hub's model has moved on since, its revision."""
    if "backend" not in part.settings:
        return {}
    pinned = {"decode": part.label["decode"]}
    model, revision = part.settings.get("model", ""), part.settings.get("revision")
    is_on_hub = revision and not Path(model).is_dir()
    if is_on_hub and pin_revision(model, chosen.get("revision")) != revision:
        pinned["revision"] = revision
    return pinned


def _overruled(table: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    dropped = {*changes, "api_key_env"} if "base_url" in changes else set(changes)
    return {key: value for key, value in table.items() if key not in dropped}
