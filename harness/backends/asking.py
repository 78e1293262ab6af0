"""Asking a back end only for what the reply store lacks."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Literal

from harness.backends.money import CapReached
from harness.backends.protocol import Backend, Reply, Request
from harness.backends.store import open_store
from harness.errors import HarnessError
from harness.files import cache_folder, digest
from harness.prompting.answers import AnswerForm
from harness.prompting.templates import Message

Source = Literal["store", "model", "pretence"]


@dataclass(frozen=True, slots=True)
class Question:
    step: str
    messages: list[Message]
    form: AnswerForm | None = None
    ranks: bool = False
    draw: tuple[int, ...] | None = None
    """What keeps random replies apart: seed, sample and any repeat. None wants no chance."""
    is_brief: bool = True
    """Whether it asks for just an answer. A dry run assumes a longer reply otherwise."""
    defendant: str | None = None
    """Whom it is about, if that is one of several."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """A question as it was sent, and what came of it."""

    question: Question
    reply: Reply
    source: Source
    model: str = ""
    key: str = ""
    cost: float | None = None
    """At today's price, even for a stored reply."""


Ask = Callable[[Question], Awaitable[Exchange]]


def stand_in(step: str) -> str:
    return f"(the reply to the step {step})"


async def pretend(question: Question) -> Exchange:
    """What a dry run or a preview goes on with, in place of a reply."""
    await asyncio.sleep(0)  # as for a real reply, other tasks and Ctrl-C get their turn
    likelihoods = [0.0] * len(question.form.charges) if question.form and question.ranks else None
    return Exchange(question, Reply(stand_in(question.step), likelihoods=likelihoods), "pretence")


class Asker:
    def __init__(self, spec: str, backend: Backend, fresh: bool = False) -> None:
        self.spec = spec
        self.backend = backend
        self.served = ""
        """The name under which the server has answered."""
        self._fresh = fresh
        self._era_is_open = False
        self._identity = digest(backend.identity)

    @asynccontextmanager
    async def session(self, live: bool = True) -> AsyncIterator[None]:
        """Unless `live`, what the store lacks is pretended."""
        self._live = live
        self._flying: dict[str, asyncio.Task[Reply]] = {}
        self._rejections: dict[str, Reply] = {}
        self._by_count: dict[int | None, Reply] = {}
        """One of the replies given out for each count of prompt tokens."""
        self._clock = time.monotonic()
        with open_store(cache_folder()) as self._store:
            number, finished = self._store.era(self._identity)
            # Asking afresh starts an era, unless the command is resuming one that was cut short.
            self._era = number + 1 if self._fresh and finished else number
            self._era_is_open = live and (self._fresh or not finished)
            if self._era_is_open:
                self._store.set_era(self._identity, self._era, finished=False)
            try:
                yield
                await self._landed()  # what a failed strategy left in flight is paid for
            except CapReached:
                await self._landed()
                raise
            finally:
                for task in self._flying.values():
                    task.cancel()
                try:
                    await self._landed()
                finally:
                    await self.backend.close()

    def finish(self) -> None:
        """Every case has its replies, so the next `--fresh` starts anew."""
        if self._era_is_open:
            with open_store(cache_folder()) as store:
                store.set_era(self._identity, self._era, finished=True)
            self._fresh = self._era_is_open = False

    @property
    def was_misled(self) -> bool:
        """Whether the back end has since learnt to distrust a reply that was given out."""
        return not all(map(self.backend.trusts, self._by_count.values()))

    async def ask(self, question: Question) -> Exchange:
        key = self._key(question)
        if known := self._known(question, key):
            return known
        if not self._live:
            return await pretend(question)
        if key not in self._flying:
            greedy = question.draw is None
            request = Request(key, question.messages, question.form, question.ranks, greedy)
            self._flying[key] = asyncio.create_task(self._send(request))
        reply = await asyncio.shield(self._flying[key])
        return self._exchange(question, reply, "model", key)

    async def recall(self, question: Question) -> Exchange:
        """As `ask`, but with no request."""
        return self._known(question, self._key(question)) or await pretend(question)

    def keep(self, keys: Iterable[str]) -> None:
        """Store these rejections, now that the run shows them to be their cases' own."""
        for key in keys:
            if (reply := self._rejections.get(key)) and not reply.is_unexplained:
                self._store.put(key, reply)

    def forget(self, keys: Iterable[str]) -> None:
        self._store.forget(keys)

    def _key(self, question: Question) -> str:
        form = question.form
        constraint = form and (form.defendants, form.charges, form.multi_label)
        parts: list[object] = [self._identity + "+" * self._era, question.messages, constraint]
        if question.ranks:
            parts.append("rank")
        elif self.backend.is_random and question.draw != (0, 0):
            parts.append(question.draw)
        return digest(parts)

    def _known(self, question: Question, key: str) -> Exchange | None:
        if rejection := self._rejections.get(key):
            return self._exchange(question, rejection, "model", key)
        reply = self._store.get(key)
        if not reply or reply.is_unexplained or not self.backend.trusts(reply):
            return None
        self._admit(reply)
        return self._exchange(question, reply, "store", key)

    def _exchange(self, question: Question, reply: Reply, source: Source, key: str) -> Exchange:
        cost = self.backend.account.cost_of(reply)
        return Exchange(question, reply, source, self.spec, key, cost)

    async def _send(self, request: Request) -> Reply:
        delivered: list[Reply] = []

        def deliver(request: Request, reply: Reply) -> None:
            if request.form and not request.ranks:
                _check_constrained(request.form, reply)
            self._admit(reply)
            previous, self._clock = self._clock, time.monotonic()
            reply = replace(reply, seconds=self._clock - previous)
            if reply.is_rejection or reply.is_unexplained:
                self._rejections[request.key] = reply
            else:
                self._store.put(request.key, reply)
            delivered.append(reply)

        try:
            await self.backend.send(request, deliver)
        finally:
            del self._flying[request.key]
        return delivered[0]

    async def _landed(self) -> None:
        await asyncio.gather(*self._flying.values(), return_exceptions=True)

    def _admit(self, reply: Reply) -> None:
        if reply.outcome == "answered":
            self._by_count[reply.prompt_tokens] = reply
        self.served = self.served or reply.model
        if reply.model not in ("", self.served) and not _is_same_model(reply.model, self.served):
            if self._era_is_open:  # or --fresh would resume it, and meet the same two models
                self._store.set_era(self._identity, self._era, finished=True)
            raise HarnessError(
                f"Some replies, stored or new, are from {self.served!r} and some from "
                f"{reply.model!r}, and a row never blends two models. If the model behind this "
                "name has changed, add --fresh; if it keeps changing, name a fixed version."
            )


def _is_same_model(*names: str) -> bool:
    """A gateway's routes may differ in case, in a provider's prefix or in a default tag."""
    plain = (name.casefold().removesuffix("@main").removesuffix(":latest") for name in names)
    shorter, longer = sorted(plain, key=len)
    return f"/{longer}".endswith(f"/{shorter}")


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
