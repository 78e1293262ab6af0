"""What has changed between a run and the predictor that its record makes today."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from harness.cases import Dataset
from harness.errors import InputError
from harness.predictors.protocol import Predictor
from harness.progress import note
from harness.prompting.templates import find_template
from harness.runs.folder import Run
from harness.runs.info import Part, leaves

WORDS = {
    "endpoint": "server",
    "weights_hash": "weights",
    "fingerprint": "model files",
    "spellings": "spelling of the charges",
    "charges_hash": "list of charges",
    "train_hash": "training cases",
    "multi_label": "number of charges that a defendant may have",
    "dtype": "number format",
    "reader_hash": "reader's settings",
}
OF_TRAINED = ("weights_hash", "fingerprint", "spellings")
EXPECTED = {"server", "device", "number format", "aligner", "aliases", "reader's settings"}
"""Moving to another machine or release changes these, and they leave the prompts alone."""


def note_drift(run: Run, predictor: Predictor, dataset: Dataset) -> None:
    _note(run, _drift(run, predictor, dataset))


def refuse_drift(run: Run, predictor: Predictor, dataset: Dataset) -> None:
    changed = _drift(run, predictor, dataset)
    if grave := [words for words in changed if words not in EXPECTED]:
        raise InputError(
            f"This is no longer what {run.name} evaluated. Changed since: {', '.join(grave)}. "
            "Restore that, or evaluate it as it is now with `harness rerun`, and name the new run."
        )
    _note(run, changed)


def note_other_model(run: Run, served: str) -> None:
    """Only its replies tell which model is behind a server's name."""
    if (
        served
        and run.info.served
        and not set(served.split(", ")) <= set(run.info.served.split(", "))
    ):
        note(f"These answers are from {served}, while {run.name} evaluated {run.info.served}.")


def _note(run: Run, changed: list[str]) -> None:
    if changed:
        note(f"Changed since {run.name}: {', '.join(changed)}.")


def _drift(run: Run, predictor: Predictor, dataset: Dataset) -> list[str]:
    settings = json.loads(json.dumps(predictor.identity))  # as a record would hold them
    today = leaves(Part(asdict(predictor.label) | {"variant": ""}, settings, predictor.details))
    pairs = zip(run.parts, today, strict=True)
    return list(dict.fromkeys(words for pair in pairs for words in _changed(*pair, dataset)))


def _changed(then: Part, now: Part, dataset: Dataset) -> Iterator[str]:
    # The run's own template comes from its record, and the others are looked at one by one.
    keys = OF_TRAINED if then.is_trained else sorted(then.settings.keys() - {"template_hash"})
    for key in keys:
        if (
            key in then.settings
            and key != "shuffle"
            and then.settings[key] != now.settings.get(key)
        ):
            yield WORDS.get(key, key.removesuffix("_hash").replace("_", " "))
    for name, text in then.details.get("other_templates", {}).items():
        if find_template(name, dataset.language).text != text:
            yield f"template {name}"
