"""What ranks the training cases for `similar-N`.

Each module is one retriever: a function of the module's name that takes the scored cases and the
pool, and yields for each case a score for every pool case. Higher is more similar.
"""

import inspect
from collections.abc import Iterator, Sequence

import numpy as np

from harness.cases import Case
from harness.errors import InputError
from harness.plugins import Function, Plugin, blaming, find_plugin, is_users

DEFAULT = "bm25"


class Retriever:
    def __init__(self, spec: str | Function = DEFAULT) -> None:
        """In `NAME/HUB_ID`, the model and its pinned revision become further arguments."""
        model = ""
        if isinstance(spec, str) and not is_users(spec):
            spec, _, model = spec.partition("/")
        self._plugin: Plugin = find_plugin(spec, __name__, "retriever")
        self.name = "/".join(filter(None, (self._plugin.name, model)))
        self._arguments: tuple[str, ...] = ()
        if self._plugin.source is None:
            takes_model = "model" in inspect.signature(self._plugin.function).parameters
            if takes_model != bool(model):
                raise InputError(f"Write that as --retriever {spec}{'' if model else '/HUB_ID'}.")
        if model:
            from harness.hub import pin_revision

            self._arguments = model, pin_revision(model)
        self.identity = " ".join([self._plugin.identity, *self._arguments])

    def nearest(
        self, cases: Sequence[Case], pool: Sequence[Case], counts: Sequence[int]
    ) -> Iterator[list[int]]:
        """For each case, the positions of its `count` nearest pool cases."""
        with blaming(self._plugin.path):
            rows = iter(self._plugin.function(cases, pool, *self._arguments))
        for case, count in zip(cases, counts, strict=True):
            with blaming(self._plugin.path, f"case {case.id}"):
                scores = np.asarray(next(rows, ()), float)
                if scores.shape != (len(pool),) or np.isnan(scores).any():
                    raise InputError(
                        f"{self.name} must yield, for each case, one number for each of the "
                        f"{len(pool):,} training cases."
                    )
            yield best(scores, count)


def best(scores: np.ndarray, count: int) -> list[int]:
    """The positions of the highest scores, highest first. The earlier position wins a tie."""
    count = min(count, len(scores))
    candidates = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return candidates[np.argsort(-scores[candidates], kind="stable")][:count].tolist()
