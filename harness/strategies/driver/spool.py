"""Answers that arrive in any order. Their prompts would fill memory, so most wait on disk."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from harness.strategies.driver.answer import Answer

CHARACTERS_IN_MEMORY = 5_000_000


class Spool:
    def __init__(self, size: int) -> None:
        self.count = 0
        self._room = CHARACTERS_IN_MEMORY
        self._places: list[Answer | int] = [0] * size
        """Each answer, or its offset in the file."""

    @property
    def is_full(self) -> bool:
        return self.count == len(self._places)

    def put(self, position: int, answer: Answer) -> None:
        self.count += 1
        self._room -= sum(len(m["content"]) for e in answer.sent for m in e.question.messages)
        if self._room >= 0:
            self._places[position] = answer
        else:
            self._places[position] = self._file.seek(0, os.SEEK_END)
            pickle.dump(answer, self._file)

    def __iter__(self) -> Iterator[Answer]:
        for place in self._places:
            if isinstance(place, int):
                self._file.seek(place)
                place = pickle.load(self._file)
            yield place

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the spool)
        weakref.finalize(self, file.close)
        return file
