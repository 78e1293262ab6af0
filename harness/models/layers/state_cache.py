"""The frozen layers' states, kept in a nameless temporary file: they would fill memory."""

import os
import tempfile
import weakref
from contextlib import suppress

import torch
from torch import Tensor

MOST_BYTES = 8 * 2**30


class StateCache:
    def __init__(self, width: int, dtype: torch.dtype) -> None:
        self._dtype = dtype
        self._width = width
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with the cache)
        weakref.finalize(self, self._file.close)
        self._places: dict[bytes, tuple[int, int]] = {}

    def __contains__(self, key: bytes) -> bool:
        return key in self._places

    def __getitem__(self, key: bytes) -> Tensor:
        start, size = self._places[key]
        self._file.seek(start)
        raw = torch.frombuffer(bytearray(self._file.read(size)), dtype=self._dtype)
        return raw.view(-1, self._width)

    def offer(self, key: bytes, states: Tensor) -> None:
        """Keep (tokens, width) states if there is room. Otherwise they are computed again."""
        start = self._file.seek(0, os.SEEK_END)
        raw = states.view(torch.uint8).numpy().tobytes()
        with suppress(OSError):
            if start < MOST_BYTES and self._file.write(raw) == len(raw):
                self._places[key] = (start, len(raw))
