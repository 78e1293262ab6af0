"""Asking a back end only for what the reply store lacks."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from harness.backends.protocol import Backend, Reply, Request
from harness.backends.store import ReplyStore
from harness.errors import HarnessError
from harness.files import digest
from harness.prompting.answers import AnswerForm
from harness.prompting.templates import Message


class Asker:
    def __init__(self, backend: Backend, store: ReplyStore, fresh: bool = False) -> None:
        self._backend = backend
        self._store = store
        self._identity = digest(backend.identity)
        number, finished = store.era(self._identity)
        # Asking afresh starts an era, unless the command is resuming one that was cut short.
        self._era = number + (fresh and finished)
        self._era_is_open = fresh or not finished
        self._namespace = self._identity + "+" * self._era

    def begin(self) -> None:
        if self._era_is_open:
            self._store.set_era(self._identity, self._era, finished=False)

    def finish(self) -> None:
        if self._era_is_open:
            self._store.set_era(self._identity, self._era, finished=True)

    def request(self, messages: list[Message], form: AnswerForm | None) -> Request:
        constraint = form and (form.defendants, form.charges, form.multi_label)
        return Request(digest([self._namespace, messages, constraint]), messages, form)

    def stored(self, key: str) -> Reply | None:
        return self._store.get(key)

    def ask(self, requests: Iterable[Request], advance: Callable[[], object]) -> None:
        """Leave a reply to each request in the store, or raise HarnessError."""
        asked: set[str] = set()
        clock = time.monotonic()

        def missing() -> Iterator[Request]:
            for request in requests:
                if request.key in asked or self.stored(request.key):
                    advance()
                else:
                    asked.add(request.key)
                    yield request

        def deliver(request: Request, reply: Reply) -> None:
            nonlocal clock
            if request.form:
                _check_constrained(request.form, reply)
            previous, clock = clock, time.monotonic()
            self._store.put(request.key, replace(reply, seconds=clock - previous))
            advance()

        pending = missing()
        if first := next(pending, None):  # otherwise no weights or client need loading
            self._backend.generate(chain([first], pending), deliver)


def _check_constrained(form: AnswerForm, reply: Reply) -> None:
    strays = {
        "answered": not form.accepts(reply.text),
        "cut_off": reply.text.lstrip()[:1] not in ("", "{"),
    }
    if strays.get(reply.outcome):
        raise HarnessError(
            f"The server ignored the answer schema and replied {reply.text[:80]!r}. Use "
            "--decode free, or a server that enforces response_format."
        )
