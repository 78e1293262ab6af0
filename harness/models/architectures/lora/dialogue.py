"""A case as a chat model's tokens: the prompt that `hf/` sends, and the answers to it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.backends.chat import ChatFormat
from harness.backends.local import piece_encoder
from harness.backends.options import ModelOptions
from harness.backends.protocol import Request
from harness.backends.ranking import ChargeTree
from harness.cases import Case, ChargesByDefendant
from harness.errors import InputError
from harness.prompting.answers import AnswerForm, format_answer
from harness.prompting.prompter import Prompter


class Dialogue:
    def __init__(self, model: str, tokenizer: Any, prompter: Prompter, room: int) -> None:
        """`room` is the most tokens that the model's context window leaves for a prompt."""
        self._model = model
        self._prompter = prompter
        self._room = room
        self._chat = ChatFormat(model, tokenizer, ModelOptions.parse({}))
        self._encode = piece_encoder(tokenizer)
        self._end = tokenizer.eos_token_id

    def prompt(self, case: Case) -> list[int]:
        return self._tokens(self.shown(case))

    def shown(self, case: Case) -> Case:
        """The case with the start of its facts: what `--fact-tokens` and the window allow."""
        case = self._prompter.cut(case)
        if len(self._tokens(case)) <= self._room:
            return case

        def up_to(end: int) -> Case:
            return replace(case, facts=case.facts[:end])

        ends = range(1, len(case.facts))
        fitting = bisect_right(ends, self._room, key=lambda end: len(self._tokens(up_to(end))))
        if not fitting:
            raise InputError(
                f"The context window of {self._model} has no room for facts beside the charges "
                "and the answer. Train on an --encoder with a longer one."
            )
        return up_to(fitting)

    def answer(self, charges: ChargesByDefendant) -> list[int]:
        text = format_answer(charges, self._prompter.dataset.multi_label)
        return [*self._encode(text), self._end]

    def trees(self, case: Case, defendants: Sequence[str]) -> list[ChargeTree]:
        """For each defendant, every charge as the first thing that the answer says."""
        prompt, dataset = self.prompt(case), self._prompter.dataset
        form = AnswerForm(case.defendants, dataset.charge_names, dataset.multi_label)
        return [ChargeTree(prompt, form.opening_with(name), self._encode) for name in defendants]

    def _tokens(self, case: Case) -> list[int]:
        return self._chat.encode(Request(case.id, self._prompter.messages(case, ())))
