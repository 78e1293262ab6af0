"""Choosing one reply's tokens, freely or within an answer form, or ranking its charges."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection

import torch
from torch import Tensor

from harness.backends.protocol import Reply
from harness.backends.ranking import ChargeTree, Path
from harness.errors import HarnessError
from harness.prompting.answers import AnswerForm

Tokens = list[int]
Pick = Callable[[Tensor], int]


def likeliest(logits: Tensor) -> int:
    return int(logits.argmax())


def sampler(temperature: float, seed: int) -> Pick:
    generator = torch.Generator().manual_seed(seed)

    def draw(logits: Tensor) -> int:
        chances = (logits.float().cpu() / temperature).softmax(-1)
        return int(torch.multinomial(chances, 1, generator=generator))

    return draw


def _sound(logits: Tensor) -> Tensor:
    """Some models overflow in fp16, and would then write one token over and over."""
    if not math.isfinite(logits.max()):
        raise HarnessError("The model's numbers overflow in this format. Add --dtype float32.")
    return logits


class Decoder(ABC):
    """One request on its way through the model."""

    def __init__(self, prompt: Tokens, max_tokens: int, pick: Pick = likeliest) -> None:
        self.tokens = list(prompt)
        """The prompt, then the reply so far. It may run ahead with tokens that are forced."""
        self.limit = len(prompt) + max_tokens
        """The most tokens that the model will be fed."""
        self.reply: Reply | None = None
        """Set once it is finished."""
        self._start = len(prompt)
        self._pick = pick

    @abstractmethod
    def choose(self, logits: Tensor) -> None:
        """Take in the logits of what follows `tokens`."""


class FreeDecoder(Decoder):
    def __init__(
        self,
        prompt: Tokens,
        max_tokens: int,
        stops: Collection[int],
        decode: Callable[[Tokens], str],
        pick: Pick = likeliest,
    ) -> None:
        super().__init__(prompt, max_tokens, pick)
        self._stops = stops
        self._decode = decode

    def choose(self, logits: Tensor) -> None:
        self.tokens.append(self._pick(_sound(logits)))
        stopped = self.tokens[-1] in self._stops
        if stopped or len(self.tokens) >= self.limit:
            written = self.tokens[self._start :]
            text = self._decode(written[: -1 if stopped else None])
            self.reply = Reply(
                text, "answered" if stopped else "cut_off", self._start, len(written)
            )


class ConstrainedDecoder(Decoder):
    def __init__(
        self,
        prompt: Tokens,
        max_tokens: int,
        form: AnswerForm,
        encode: Callable[[str], Tokens],
        pick: Pick = likeliest,
    ) -> None:
        super().__init__(prompt, max_tokens, pick)
        self._encode = encode
        self._text = ""
        self._pieces = form.pieces()
        self._open(next(self._pieces))
        self._take_forced()

    def choose(self, logits: Tensor) -> None:
        allowed = self._allowed()
        self._take(allowed[self._pick(_sound(logits[allowed]))])
        self._take_forced()

    def _open(self, options: list[str]) -> None:
        self._options = options
        self._remaining = dict(enumerate(map(self._encode, options)))

    def _allowed(self) -> Tokens:
        return sorted({tokens[0] for tokens in self._remaining.values()})

    def _take_forced(self) -> None:
        while not self.reply and len(allowed := self._allowed()) == 1:
            self._take(allowed[0])

    def _take(self, token: int) -> None:
        self.tokens.append(token)
        self._remaining = {
            choice: tokens[1:] for choice, tokens in self._remaining.items() if tokens[0] == token
        }
        written = len(self.tokens) - self._start
        spelled = [choice for choice, tokens in self._remaining.items() if not tokens]
        if spelled:
            self._text += self._options[spelled[0]]
            try:
                self._open(self._pieces.send(spelled[0]))
            except StopIteration:
                self.reply = Reply(self._text, "answered", self._start, written)
                return
        if len(self.tokens) >= self.limit:
            self.reply = Reply(self._text, "cut_off", self._start, written)


class Ranker(Decoder):
    """Writes nothing. After its stem, an engine feeds it the logits that follow each path."""

    def __init__(self, tree: ChargeTree) -> None:
        self.paths = list(tree.branches)[1:]
        super().__init__(tree.stem, len(self.paths))
        self.has_read_stem = False
        self._tree = tree
        self._found: dict[Path, dict[int, float]] = {}

    def choose(self, logits: Tensor) -> None:
        self.has_read_stem = True
        self.record((), logits)

    def record(self, path: Path, logits: Tensor) -> None:
        tokens = self._tree.branches[path]
        chances = _sound(logits).float().log_softmax(-1)[tokens].tolist()
        self._found[path] = dict(zip(tokens, chances, strict=True))
        if len(self._found) == len(self._tree.branches):
            self.reply = self._tree.reply(self._found)
