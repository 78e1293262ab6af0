"""Putting every prompt to one model, with fewer demonstrations where a prompt is too long."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from harness.backends.asking import Asker
from harness.backends.protocol import Reply, Request
from harness.progress import progress
from harness.prompting.answers import AnswerForm, format_answer
from harness.prompting.prompter import estimate_tokens
from harness.runs.prompts import Condition, Prompts


@dataclass(frozen=True)
class Estimate:
    """What a run would send. Tokens count only the requests that are not stored."""

    model: str
    template: str
    method: str
    requests: int
    stored: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None = None


class Questioning:
    def __init__(self, spec: str, prompts: Prompts, asker: Asker, constrained: bool) -> None:
        self._spec = spec
        self._prompts = prompts
        self._asker = asker
        self._constrained = constrained
        count = len(prompts.cases)
        self._keys = {condition: [""] * count for condition in prompts.conditions}
        self.lost = {condition: [0] * count for condition in prompts.conditions}
        """How many demonstrations each case has lost."""

    def ask_all(self) -> None:
        self._asker.begin()
        # One case's prompts go together, as each extends another's prefix.
        waiting = list(product(range(len(self._prompts.cases)), self._prompts.conditions))
        while waiting:
            with progress(self._spec, len(waiting)) as advance:
                self._asker.ask((self._request(*pair) for pair in waiting), advance)
            waiting = [pair for pair in waiting if self._shorten(*pair)]
        self._asker.finish()

    def is_complete(self, condition: Condition) -> bool:
        return all(self._final_reply(row, condition) for row in range(len(self._prompts.cases)))

    def replies(self, condition: Condition) -> Iterator[Reply]:
        return filter(None, map(self._asker.stored, self._keys[condition]))

    def estimate(self, condition: Condition) -> Estimate:
        dataset = self._prompts.dataset
        stored = prompt_tokens = completion_tokens = 0
        for position, case in enumerate(self._prompts.cases):
            request = self._request(position, condition)
            while self._shorten(position, condition):
                request = self._request(position, condition)
            if self._asker.stored(request.key):
                stored += 1
                continue
            answer = dict.fromkeys(case.defendants, dataset.charge_names[:1])
            prompt_tokens += sum(estimate_tokens(m["content"]) for m in request.messages)
            completion_tokens += estimate_tokens(format_answer(answer, dataset.multi_label))
        names = (self._spec, condition.prompter.template.name, str(condition.method))
        return Estimate(*names, len(self._prompts.cases), stored, prompt_tokens, completion_tokens)

    def _request(self, position: int, condition: Condition) -> Request:
        dataset, case = self._prompts.dataset, self._prompts.cases[position]
        form = AnswerForm(case.defendants, dataset.charge_names, dataset.multi_label)
        messages = self._prompts.messages(condition, position, self.lost[condition][position])
        request = self._asker.request(messages, form if self._constrained else None)
        self._keys[condition][position] = request.key
        return request

    def _final_reply(self, position: int, condition: Condition) -> Reply | None:
        reply = self._asker.stored(self._keys[condition][position])
        can_lose_more = self.lost[condition][position] < condition.method.count
        too_long = reply and (reply.outcome == "too_long" or reply.may_be_too_long)
        return None if too_long and can_lose_more else reply

    def _shorten(self, position: int, condition: Condition) -> bool:
        """Take one demonstration from a prompt that was too long, if it has any left."""
        keys = self._keys[condition]
        if self._final_reply(position, condition) or not self._asker.stored(keys[position]):
            return False
        self.lost[condition][position] += 1
        keys[position] = ""
        return True
