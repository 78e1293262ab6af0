"""One case's answer, read again from its line of the transcript."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from harness.backends.asking import Exchange, Question
from harness.backends.protocol import Reply
from harness.cases import Case, Dataset, Example, Prediction
from harness.prompting.templates import Template
from harness.runs.folder import Run
from harness.runs.repeating import recorded_template
from harness.runs.shuffle import Shuffle
from harness.runs.transcript import CaseRecord, charges_in_place_of_reply, texts_hash
from harness.strategies.driver.answer import resolve_charges
from harness.strategies.driver.reading import STEP, Reader

BY_THE_READER = ("answered", "unreadable")
"""Any other outcome may be the service's word, which no reading changes."""


@dataclass(frozen=True)
class Reread:
    prediction: Prediction
    record: CaseRecord | None = None
    texts_hash: str | None = None
    is_gathered: bool = False
    """Whether its charges were put together from replies, as in a vote."""
    lacks_restatement: bool = False


class Rereader:
    def __init__(self, run: Run, dataset: Dataset) -> None:
        self._reader = Reader(dataset)
        self.identity = self._reader.identity
        self._shuffle_seed = run.info.settings.get("shuffle")
        self._had_reader = any(part.settings.get("reader", "none") != "none" for part in run.parts)
        template = recorded_template(run)
        self._marker = Template(template).answer_marker if template else ""

    async def read(self, example: Example, old: Prediction, record: CaseRecord | None) -> Reread:
        if self._shuffle_seed is None:
            return await self._read(example.case, old, record)
        shuffle = Shuffle(example, self._shuffle_seed)
        found = await self._read(shuffle.example.case, shuffle.apply(old), record)
        return replace(found, prediction=shuffle.restore(found.prediction))

    async def _read(self, case: Case, old: Prediction, record: CaseRecord | None) -> Reread:
        resolve = self._reader.aligner.resolve
        if record is None:
            return Reread(_looked_up(resolve, old))
        texts = [step["reply"] for step in record.steps if not step.get("abandoned")]
        if record.messages and not record.steps:
            texts = [record.reply]
        elif record.reply is None or _spells_out(record.reply, old):
            new = _looked_up(resolve, old)
            return Reread(
                new,
                replace(record, reply=charges_in_place_of_reply(new)),
                texts_hash(None, texts),
                is_gathered=any(text != record.reply for text in texts),
            )
        hashed = texts_hash(record.reply, texts)
        if old.outcome not in BY_THE_READER:
            return Reread(old, record, hashed)
        unasked: list[Question] = []

        async def recall(question: Question) -> Exchange:
            for step in record.steps:
                if step["step"] == STEP and step["messages"] == question.messages:
                    return Exchange(question, Reply(step["reply"], step["outcome"]), "store")
            unasked.append(question)
            return Exchange(question, Reply("", "unreadable"), "pretence")

        answer = await self._reader.read(case, record.reply or "", self._marker, recall)
        new = answer.prediction
        kept = {n: p for n, p in old.confidence.items() if new.charges[n] == old.charges[n]}
        lacks_restatement = self._had_reader and bool(unasked)
        return Reread(
            replace(new, confidence=kept), record, hashed, lacks_restatement=lacks_restatement
        )


def _spells_out(reply: str, prediction: Prediction) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(json.loads(reply) == json.loads(charges_in_place_of_reply(prediction)))
    return False


def _looked_up(resolve: Callable[[str], str | None], old: Prediction) -> Prediction:
    given = {name: (*own, *old.off_list.get(name, ())) for name, own in old.charges.items()}
    return resolve_charges(resolve, replace(old, charges=given, off_list={}))
