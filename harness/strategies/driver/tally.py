"""How one condition's cases have fared, and whether that still measures the model."""

from collections import Counter

from harness.errors import HarnessError, InputError
from harness.options import flag
from harness.strategies.driver.answer import Answer
from harness.strategies.driver.spool import Spool

# Beyond these shares of the cases, the cause lies in the service or in the settings.
MOST_REJECTED = 0.2
MOST_FAILED = 0.5
HOPELESS_AFTER = 24
"""So many cases with no answer among them end the spending."""

REMEDIES = {
    "filtered": "were stopped by the service's content filter. Use a deployment without one",
    "refused": "were rejected by the service. If it has recovered, run the same command again",
    "cut_off": "were cut off. Raise --max-tokens",
    "too_long": "are too long for the context window. Lower --max-tokens, or add --fact-tokens",
}
HOW_TO_HEED = {
    "method": "llm.demonstrations or llm.render()",
    "decode": "llm.answer()",
    "candidates": "llm.charges or llm.render()",
    "template": "llm.render()",
}


class Tally:
    def __init__(self, cases: int) -> None:
        self.answers = Spool(cases)
        self.used: set[str] = set()
        self.failure: HarnessError | None = None
        """What left a case without an answer."""
        self.is_stopped = False
        self.turned_down: set[str] = set()
        """The keys of the requests that were rejected or too long."""
        self.trusted_the_store = False
        """Whether one of those was not sent again."""
        self._failed: Counter[str] = Counter()
        self._messages: dict[str, str] = {}

    def add(self, position: int, answer: Answer) -> None:
        self.answers.put(position, answer)
        outcome = answer.prediction.outcome
        if outcome in REMEDIES and (outcome != "refused" or "rejected" in answer.events):
            self._failed[outcome] += 1
        for exchange in answer.sent:
            if exchange.reply.is_rejection or exchange.reply.outcome == "too_long":
                self.turned_down.add(exchange.key)
                self.trusted_the_store |= exchange.source == "store"
                self._messages[exchange.reply.outcome] = exchange.reply.text
        self.is_stopped |= self._failed.total() == self.answers.count >= HOPELESS_AFTER

    def objection(self) -> HarnessError | None:
        """Why the failures cannot be the cases' own, if they cannot."""
        count, rejected = self.answers.count, self._failed["filtered"] + self._failed["refused"]
        if rejected > max(1, MOST_REJECTED * count):
            outcome = max(("filtered", "refused"), key=self._failed.__getitem__)
        elif self._failed.total() > MOST_FAILED * count:
            ((outcome, _),) = self._failed.most_common(1)
        else:
            return None
        said = f" It said: {text[:300]}" if (text := self._messages.get(outcome)) else ""
        return HarnessError(
            f"{self._failed[outcome]:,} of {count:,} cases {REMEDIES[outcome]}. A score would not "
            f"be the model's, so there is none.{said}"
        )

    def neglect(self, strategy: str, settings: set[str]) -> InputError | None:
        """A setting that the row would claim, and the strategy never made use of."""
        for name in sorted(settings - self.used):
            return InputError(
                f"{strategy} never uses {HOW_TO_HEED[name]}, so this {flag(name)} would change "
                "nothing. Leave it out."
            )
        return None
