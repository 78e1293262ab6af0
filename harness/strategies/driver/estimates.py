"""What a run would send, from a rehearsal of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness.backends.asking import Asker, Question, stand_in
from harness.backends.protocol import Backend, most_tokens
from harness.prompting.answers import format_answer
from harness.prompting.prompter import estimate_tokens
from harness.strategies.driver.answer import Answer
from harness.strategies.driver.reading import STEP, Reader

FREE_REPLY_TOKENS = 300
"""What is assumed for a reply that is more than the answer."""


@dataclass
class Estimate:
    """Tokens and costs count only the requests that are not stored."""

    model: str
    strategy: str
    template: str = ""
    method: str = ""
    decode: str = ""
    requests: int = 0
    stored: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    """None if a server has no price."""
    worst_cost: float | None = 0.0
    """With a token for each byte, and every reply as long as it may be. None without a limit."""
    estimated: tuple[str, ...] = ()
    """Sentences on the steps that cannot be counted before the replies are in."""

    def count(self, answers: Iterable[Answer], charge: str, asker: Asker, reader: Reader) -> None:
        """An answer is taken to be as long as one that gives `charge`."""
        for answer in answers:
            verdict = dict.fromkeys(answer.prediction.charges, (charge,))
            answer_tokens = estimate_tokens(format_answer(verdict, multi_label=False))
            assumed: dict[str, int] = {}
            for exchange in answer.exchanges:
                question = exchange.question
                if exchange.source != "pretence":
                    self.add_stored()
                elif reader.asker and question.step == STEP:
                    self.add(question, reader.asker.backend, answer_tokens)
                else:
                    self._add_step(question, asker.backend, answer_tokens, assumed)
                    if reader.asker and not question.form:  # the reply may be prose
                        restating = most_tokens(reader.longest_prompt(tuple(verdict)))
                        quoted = asker.backend.reply_budget
                        self._add_worst(reader.asker.backend, restating, [quoted])

    def add_stored(self) -> None:
        self.requests += 1
        self.stored += 1

    def add(
        self, question: Question, backend: Backend, reply_tokens: int, quoted: Sequence[int] = ()
    ) -> None:
        """A request yet to be sent. `quoted` has the tokens of replies that its prompt lacks."""
        reply_tokens = min(reply_tokens, backend.reply_budget or reply_tokens)
        prompt_tokens = estimate_tokens(_text(question)) + sum(quoted)
        self.requests += 1
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += reply_tokens
        cost = backend.account.cost(prompt_tokens, reply_tokens, is_batched=backend.is_batched)
        self.cost = total_of([self.cost, cost])
        longest = most_tokens(question.messages, question.form)
        self._add_worst(backend, longest, [backend.reply_budget] * len(quoted))

    def caveat(self, sentence: str) -> None:
        if sentence not in self.estimated:
            self.estimated += (sentence,)

    def _add_step(
        self, question: Question, backend: Backend, reply_tokens: int, assumed: dict[str, int]
    ) -> None:
        text = _text(question)
        quoted = [tokens for reply, tokens in assumed.items() if reply in text]
        if quoted:
            self.caveat(f'The prompt of the step "{question.step}" quotes a reply yet to come.')
        if question.ranks:
            reply_tokens = 0
        elif not question.is_brief:
            reply_tokens = min(FREE_REPLY_TOKENS, backend.reply_budget or FREE_REPLY_TOKENS)
            self.caveat(f'The step "{question.step}" is taken to write {reply_tokens} tokens.')
        self.add(question, backend, reply_tokens, quoted)
        assumed[stand_in(question.step)] = reply_tokens

    def _add_worst(self, backend: Backend, prompt: int, quoted: list[int | None]) -> None:
        cost = None
        if backend.reply_budget and None not in quoted:
            prompt += sum(filter(None, quoted))
            cost = backend.account.cost(prompt, backend.reply_budget, is_batched=backend.is_batched)
        self.worst_cost = total_of([self.worst_cost, cost])


def total_of(costs: Sequence[float | None]) -> float | None:
    """Unknown if any part is."""
    return None if None in costs else sum(filter(None, costs), 0.0)


def _text(question: Question) -> str:
    return "\n".join(message["content"] for message in question.messages)
