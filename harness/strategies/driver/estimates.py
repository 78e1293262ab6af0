"""What a run would send, from a rehearsal of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from harness.backends.asking import Exchange, stand_in
from harness.prompting.answers import format_answer
from harness.prompting.prompter import estimate_tokens
from harness.strategies.driver.answer import Answer

FREE_REPLY_TOKENS = 300
"""What is assumed for a reply that is more than the answer."""


@dataclass
class Estimate:
    """Tokens count only the requests that are not stored."""

    model: str
    strategy: str
    template: str = ""
    method: str = ""
    decode: str = ""
    requests: int = 0
    stored: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    estimated: tuple[str, ...] = ()
    """Sentences on the steps that cannot be counted before the replies are in."""

    def count(self, answers: Iterable[Answer], charge: str) -> None:
        """An answer is taken to be as long as one that gives `charge`."""
        for answer in answers:
            verdict = dict.fromkeys(answer.prediction.charges, (charge,))
            answer_tokens = estimate_tokens(format_answer(verdict, multi_label=False))
            assumed: dict[str, int] = {}
            for exchange in answer.exchanges:
                self.requests += 1
                if exchange.source == "pretence":
                    self._count_tokens(exchange, answer_tokens, assumed)
                else:
                    self.stored += 1

    def caveat(self, sentence: str) -> None:
        if sentence not in self.estimated:
            self.estimated += (sentence,)

    def _count_tokens(self, exchange: Exchange, reply_tokens: int, assumed: dict[str, int]) -> None:
        question = exchange.question
        text = "\n".join(message["content"] for message in question.messages)
        quoted = [tokens for reply, tokens in assumed.items() if reply in text]
        if quoted:
            self.caveat(f'The prompt of the step "{question.step}" quotes a reply yet to come.')
        if question.ranks:
            reply_tokens = 0
        elif not question.is_brief:
            reply_tokens = FREE_REPLY_TOKENS
            self.caveat(f'The step "{question.step}" is taken to write {reply_tokens} tokens.')
        self.prompt_tokens += estimate_tokens(text) + sum(quoted)
        self.completion_tokens += reply_tokens
        assumed[stand_in(question.step)] = reply_tokens
