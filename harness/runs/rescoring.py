"""Reading and scoring a run's stored replies again, with today's labels, aliases and aligner."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.backends.loop import run_apart
from harness.cases import Dataset, Example
from harness.datasets import data_hash
from harness.datasets.predictions import prediction_record
from harness.files import digest
from harness.runs.folder import Run
from harness.runs.rereading import Reread, Rereader
from harness.runs.writing import write_run
from harness.scoring import score

OF_READING = ("aligner", "aliases_hash")


@dataclass(frozen=True)
class Rescored:
    before: Run
    after: Run
    """The same run, if nothing moved."""
    caveats: list[str]


def rescore(run: Run, dataset: Dataset, results: Path) -> Rescored:
    """Nothing is sent, and the old run stays."""
    examples, stored = run.relabelled(dataset), run.predictions()
    records = {record.id: record for record in run.transcript()}
    rereader = Rereader(run, dataset)

    async def read_all() -> list[Reread]:
        pairs = zip(examples, stored, strict=True)
        return [await rereader.read(e, old, records.get(old.id)) for e, old in pairs]

    found = run_apart(read_all())
    predictions = [one.prediction for one in found]
    caveats = _caveats(run, examples, found, has_transcript=bool(records))
    if (
        list(map(prediction_record, predictions)) == list(map(prediction_record, stored))
        and data_hash(examples) == run.data_hash
        and score(examples, predictions) == run.metrics
    ):
        return Rescored(run, run, caveats)
    ways = Counter(prediction.read for prediction in predictions)
    today = {key: rereader.identity[key] for key in OF_READING if records or key != "aligner"}
    info = replace(
        run.info,
        source=dataset.source,
        settings=_with_reading(run.info.settings, today),
        restated=ways["restated"],
        guessed=ways["guessed"],
        shortlist_recall=_recall(examples, found),
    )
    with TemporaryDirectory() as folder:
        transcript = _write_transcript(Path(folder, "transcript"), found) if records else None
        replies = sorted((one.prediction.id, one.texts_hash) for one in found if one.texts_hash)
        after = write_run(results, info, examples, predictions, transcript, digest(replies))
    return Rescored(run, after, caveats)


def _caveats(
    run: Run, examples: Sequence[Example], found: Sequence[Reread], has_transcript: bool
) -> list[str]:
    caveats = []
    if not run.cases_hash and data_hash(examples) != run.data_hash:
        caveats.append("Its record cannot show that only labels have changed, and no facts.")
    is_of_replies = run.info.restated or run.info.guessed or run.info.template
    if not has_transcript and (is_of_replies or "file_hash" in run.info.settings):
        caveats.append("It has no transcript here, so no reply was read again.")
    if gathered := sum(1 for one in found if one.is_gathered):
        caveats.append(
            f"In {gathered:,} of its cases the charges come from several replies, and only their "
            "names were looked up again. `harness rerun` reads each reply."
        )
    if unasked := sum(1 for one in found if one.lacks_restatement):
        caveats.append(
            f"In {unasked:,} of its cases the prose has no fitting restatement, and was guessed "
            "at. `harness rerun` asks for one."
        )
    return caveats


def _with_reading(settings: Mapping[str, Any], today: Mapping[str, Any]) -> dict[str, Any]:
    if "members" in settings:
        return {**settings, "members": [_with_reading(one, today) for one in settings["members"]]}
    return dict(settings) if "weights_hash" in settings else {**settings, **today}


def _recall(examples: Sequence[Example], found: Sequence[Reread]) -> float | None:
    covered = [
        gold_is_offered
        for example, one in zip(examples, found, strict=True)
        if one.record and one.record.candidates
        for gold_is_offered in map(set(one.record.candidates).issuperset, example.charges.values())
    ]
    return round(100 * covered.count(True) / len(covered), 2) if covered else None


def _write_transcript(path: Path, found: Sequence[Reread]) -> Path:
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for one in found:
            if one.record:
                line = asdict(one.record) | {"outcome": one.prediction.outcome}
                file.write(json.dumps(line, ensure_ascii=False) + "\n")
    return path
