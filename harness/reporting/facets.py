"""What decides a run's answers although its label does not show it, and the words for each."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from harness.runs.folder import Run
from harness.runs.info import Part

LONGEST_VALUE = 60
TRAINING_POOL, RETRIEVER = "training pool", "retriever"
OLDEST_ALIGNER = 1
NUMBERED = {
    "charges_hash": "candidate list",
    "charges": "candidate list",
    "train_hash": TRAINING_POOL,
    "weights_hash": "weights",
    "revisions": "encoder revision",
    "base_revision": "base revision",
    "function_hash": "function source",
}
IN_LABEL = {"backend", "model", "temperature", "chat_template_kwargs"}
RECIPE_IN_LABEL = {"seed", "subset", "ablation", "elements", "sentence_encoder"}
MEMBER_LABELS = ("method", "strategy", "template", "decode", "variant", "seed")


@dataclass(frozen=True, slots=True)
class Facet:
    """One hidden setting of a run. A run to which it does not apply has no such facet."""

    name: str
    value: str
    words: str = ""
    """How to say this value. Without any, the values are numbered."""
    among: str = ""
    """It is compared only among runs that agree on this, which would otherwise explain it."""
    member: str = ""


def facets_of(run: Run) -> list[Facet]:
    if len(run.parts) == 1:
        return list(_of_part(run.parts[0]))
    models = [part.label["model"] for part in run.parts]
    facets = []
    for number, (model, part) in enumerate(zip(models, run.parts, strict=True), 1):
        member = model if models.count(model) == 1 else f"member {number}"
        # A combined row shows one member's method, and pools all their variants.
        labels = [
            _said(key, part.label[key], among=getattr(run.info, key), unset="none")
            for key in MEMBER_LABELS
        ]
        facets += [replace(facet, member=member) for facet in (*labels, *_of_part(part))]
    return facets


def _of_part(part: Part) -> Iterator[Facet]:
    """Each helper takes the settings that it has words for. The rest go by their own names."""
    left = {key: value for key, value in part.settings.items() if key not in IN_LABEL}
    yield from _of_backend(part, left)
    yield from _of_prompt(part, left)
    yield from _of_weights(part, left)
    yield from _of_reading(part, left)
    for key, value in left.items():
        if value is None:
            continue
        if key in NUMBERED or key.endswith("_hash"):
            yield _numbered(NUMBERED.get(key, key.removesuffix("_hash")), value)
        else:
            yield _said(key, value)


def _of_backend(part: Part, left: dict[str, Any]) -> Iterator[Facet]:
    if "backend" not in part.settings:
        return
    if endpoint := left.pop("endpoint", None):
        yield Facet("server", _text(endpoint), f"server {endpoint}")
    if served := part.label["served"]:
        yield Facet("served", _text(served), f"served as {served}")
    # The other fields of a request are in the variant.
    fields = left.pop("request", {}) | left.pop("sampling", {})
    budget = fields.get("max_completion_tokens", fields.get("max_tokens"))
    yield _said("max tokens", left.pop("max_tokens", budget))
    if "revision" in left:
        yield _numbered("revision", left.pop("revision"), among=_variant(part, "revision-"))
    if "engine_args" in left:
        arguments = dict(left.pop("engine_args"))
        arguments.pop("revision", None)
        dtype, window = left.pop("dtype", None), left.pop("context_window", None)
        yield _said("dtype", arguments.pop("dtype", dtype))
        yield _said("context window", arguments.pop("max_model_len", window))
        listed = " ".join(f"{name}={_text(value)}" for name, value in sorted(arguments.items()))
        yield _said("engine arguments", listed)


def _of_prompt(part: Part, left: dict[str, Any]) -> Iterator[Facet]:
    label, details = part.label, part.details
    if template_hash := left.pop("template_hash", None):
        text = details.get("template_text", template_hash)
        yield _numbered("template text", text, among=label["template"])
        pairing = [label["strategy"], label["template"]]
        yield _numbered("other templates", details.get("other_templates"), among=pairing)
    if source := left.pop("strategy_hash", None):
        yield _numbered("strategy source", source, among=label["strategy"])
    if retriever := left.pop("retriever", None):
        yield _numbered(RETRIEVER, retriever, among=_variant(part, "retriever-"))
    if shortlist := left.pop("shortlist_hash", None):
        yield _numbered("shortlist", shortlist, among=_variant(part, "candidates-"))
    if (is_multi := left.pop("multi_label", None)) is not None:
        words = "several charges each" if is_multi else "one charge each"
        yield Facet("multi_label", _text(is_multi), words)
    if "shuffle" in left:
        yield _said("shuffle seed", left.pop("shuffle"), among=label["seed"])


def _of_weights(part: Part, left: dict[str, Any]) -> Iterator[Facet]:
    if not part.is_trained:
        return
    for key, value in left.pop("recipe", {}).items():
        if key not in RECIPE_IN_LABEL:
            yield _said(key, value)
    explained = [left["weights_hash"]]
    for key, name in (
        ("choice", "dev choice"),
        ("calibrations", "calibration"),
        ("fingerprint", "model files"),
    ):
        if key in left:
            yield _numbered(name, left[key], among=explained)
            explained.append(left.pop(key))
    yield _numbered("charge spellings", left.pop("spellings", None))


def _of_reading(part: Part, left: dict[str, Any]) -> Iterator[Facet]:
    if part.is_trained:
        return
    if contents := left.pop("file_hash", None):
        file = part.details.get("file", "")
        yield Facet("file", _text(file), f"file {file}")
        yield _numbered("file contents", contents, among=file)
    if aliases := left.pop("aliases_hash", None):  # its hash covers the charges' names too
        yield _numbered("aliases", aliases, among=part.settings.get("charges_hash"))
    if reader := left.pop("reader", None):
        yield Facet(
            "reader", _text(reader), "no reader" if reader == "none" else f"reader {reader}"
        )
    if reader_hash := left.pop("reader_hash", None):
        # A model that reads its own replies does so under the settings that are already named.
        is_own = str(reader).endswith(part.label["model"]) and "backend" in part.settings
        yield _numbered("reader settings", reader_hash, among=_asking(part) if is_own else reader)
    yield Facet("aligner", str(left.pop("aligner", OLDEST_ALIGNER)))


def _asking(part: Part) -> Mapping[str, Any]:
    """A part's settings, less those that come from the prompt or from the data."""
    return {
        key: value
        for key, value in part.settings.items()
        if not key.endswith("_hash") and key not in ("retriever", "shuffle")
    }


def _variant(part: Part, prefix: str) -> list[str]:
    return [word for word in part.label["variant"].split("+") if word.startswith(prefix)]


def _numbered(name: str, value: object, among: object = None) -> Facet:
    return Facet(name.replace("_", " "), _text(value), among=_text(among))


def _said(name: str, value: object, among: object = None, unset: str = "default") -> Facet:
    """A value that is too long to read at a glance gets a number after all."""
    facet = _numbered(name, value, among)
    if value is None or value == "":
        return replace(facet, words=f"{facet.name} {unset}")
    shown = value if isinstance(value, str) else facet.value
    is_readable = len(shown) <= LONGEST_VALUE and not isinstance(value, dict | list)
    return replace(facet, words=f"{facet.name} {shown}") if is_readable else facet


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
