"""How one condition's cases have fared, and whether that still measures the model."""

import math
from collections import Counter
from collections.abc import Sequence

from harness.backends.protocol import size_of
from harness.errors import HarnessError, InputError
from harness.options import flag
from harness.strategies.driver.answer import Answer
from harness.strategies.driver.attempt import PROBE_STEP
from harness.strategies.driver.spool import Spool

# Beyond these shares of the cases, the cause lies in the service or in the settings.
MOST_REJECTED = 0.2
MOST_FAILED = 0.5
HOPELESS_AFTER = 24
"""So many cases with no answer among them end the spending."""
CLEARLY_LONGER = 1.25
"""A prompt with this many times another's bytes has more tokens too."""

REMEDIES = {
    "filtered": "were stopped by the service's content filter. Use a deployment without one",
    "refused": "were rejected by the service. If it has recovered, run the same command again",
    "cut_off": "were cut off. Raise --max-tokens",
    "too_long": "are too long for the context window. Lower --max-tokens, or add --fact-tokens",
    "unreadable": "got no finished text from the service. Check the server's reasoning parser",
    "stripped": "were rejected by the service until they had no demonstrations left. If those are "
    "too long for it, add --fact-tokens",
}
HOW_TO_HEED = {
    "method": "llm.demonstrations or llm.render()",
    "decode": "llm.answer()",
    "candidates": "llm.charges or llm.render()",
    "template": "llm.render()",
}


class Tally:
    def __init__(self, cases: int, excused: int = 0) -> None:
        """`excused` failures pass even if they are most of the cases."""
        self._excused = excused
        self.answers = Spool(cases)
        self.used: set[str] = set()
        self.failure: HarnessError | None = None
        """What left a case without an answer."""
        self.is_stopped = False
        self.turned_down: set[str] = set()
        """The keys of the requests that were rejected or too long."""
        self.trusted_the_store = False
        """Whether one of those was not sent again."""
        self._samples = 0
        self._failed: Counter[str] = Counter()
        self._messages: dict[str, str] = {}
        self._longest_answered = 0
        self._unexplained_sizes: list[int] = []
        """For each case that was shortened for no known reason: its shortest rejected prompt."""

    def add(self, position: int, answer: Answer, samples: Sequence[Answer]) -> None:
        """Failures are counted by sample, or a vote would hide them."""
        self.answers.put(position, answer)
        self._samples += len(samples)
        for sample in samples:
            if kind := _failure(sample):
                self._failed[kind] += 1
            elif sizes := _unexplained_sizes(sample):
                self._unexplained_sizes.append(min(sizes))
        for exchange in answer.sent:
            reply = exchange.reply
            if reply.outcome == "answered":
                size = size_of(exchange.question.messages)
                self._longest_answered = max(self._longest_answered, size)
            elif reply.is_rejection or reply.outcome in ("too_long", "unreadable"):
                self.turned_down.add(exchange.key)
                self.trusted_the_store |= exchange.source == "store"
                self._messages[reply.outcome] = reply.text
        if self.answers.count >= HOPELESS_AFTER and self._failed.total() == self._samples:
            self.is_stopped = True

    def objection(self) -> HarnessError | None:
        """Why the failures cannot be the cases' own, if they cannot."""
        # Where a longer prompt has passed, a rejection was no overflow, and shortening no remedy.
        limit = self._longest_answered / CLEARLY_LONGER
        misjudged = [size for size in self._unexplained_sizes if size < limit]
        count, failed = self._samples, self._failed + Counter(refused=len(misjudged))
        one_case = math.ceil(count / max(1, self.answers.count))
        rejections = ("filtered", "refused", "unreadable")
        if sum(failed[kind] for kind in rejections) > max(one_case, MOST_REJECTED * count):
            outcome = max(rejections, key=failed.__getitem__)
        elif failed.total() > max(self._excused * one_case, MOST_FAILED * count):
            ((outcome, _),) = failed.most_common(1)
        else:
            return None
        text = self._messages.get("refused" if outcome == "stripped" else outcome)
        unit = "cases" if count == self.answers.count else "samples"
        said = f" It said: {text[:300]}" if text else ""
        return HarnessError(
            f"{failed[outcome]:,} of {count:,} {unit} {REMEDIES[outcome]}. A score would not "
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


def _failure(answer: Answer) -> str | None:
    """How the service kept the model from answering as asked. What the model says is no failure."""
    outcome = answer.prediction.outcome
    if outcome in ("filtered", "cut_off", "too_long"):
        return outcome
    if outcome == "refused" and "rejected" in answer.events:
        return outcome
    if outcome == "unreadable" and any(e.reply.outcome == outcome for e in answer.exchanges):
        return outcome
    if not answer.demonstrations and _unexplained_sizes(answer):
        return "stripped"
    return None


def _unexplained_sizes(answer: Answer) -> list[int]:
    """Of the prompts that lost a demonstration after a rejection of unknown kind."""
    if "shortened" not in answer.events:
        return []
    rejected = (e.question for e in answer.abandoned if e.reply.may_be_too_long)
    return [size_of(question.messages) for question in rejected if question.step != PROBE_STEP]
