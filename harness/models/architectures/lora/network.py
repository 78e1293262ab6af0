"""Learning from an answer's tokens, and scoring each charge by its likelihood."""

from dataclasses import replace
from pathlib import Path
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from harness.backends.hf.decoding import Ranker
from harness.backends.hf.engines import context_window, run_decoders
from harness.backends.local import ANSWER_TOKENS
from harness.cases import Dataset, Example
from harness.files import write_text
from harness.hardware import autocast
from harness.models.architectures.lora.adapter import load_adapted, save_adapter
from harness.models.architectures.lora.dialogue import Dialogue
from harness.models.architectures.lora.recipe import LoraRecipe
from harness.models.base import Arrays, Choice, Item, Task
from harness.models.inputs.items import by_case
from harness.models.network import Classifier
from harness.progress import note
from harness.prompting.prompter import Prompter
from harness.prompting.templates import Template, find_template

ADAPTER_FOLDER = "adapter"
TEMPLATE_FILE = "prompt.j2"
CASES_PER_RANKING = 16
"""Cases that are ranked together read the prompt's instruction and charges only once."""
# A defendant's charges share one probability, so each has far less than a half.
THRESHOLDS = (0.15, 0.2, 0.1, 0.25, 0.075, 0.3, 0.05, 0.4, 0.03, 0.02)


class Lora(Classifier):
    """A chat model, fine-tuned with LoRA to answer the zero-shot prompt."""

    recipe: LoraRecipe
    memory_advice = (
        "Train with fewer --fact-tokens, a smaller --encoder, or --gradient-checkpointing."
    )

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        recipe = self.recipe
        self.cases_per_pass = max(recipe.batch_size, CASES_PER_RANKING)
        if folder:
            self.template = Template(folder / TEMPLATE_FILE)
        else:
            self.template = find_template("default", recipe.language)
        tokenizer, self.llm = load_adapted(recipe, task.revisions.get(recipe.encoder), self.device)
        offered = Dataset("", task.charges, {}, recipe.language, multi_label=task.multi_label)
        prompter = Prompter(self.template, offered, recipe.fact_tokens)
        room = context_window(self.llm.config) - ANSWER_TOKENS
        self.dialogue = Dialogue(recipe.encoder, tokenizer, prompter, room)

    def begin(self, items: list[Item]) -> None:
        self._report_cuts(items)

    def sample(self, defendants: list[Item], rng: Random) -> list[Item]:
        """Any defendant and any of their charges may come first, as `logits` assumes."""
        shuffled = rng.sample(defendants, len(defendants))
        charges = {i.defendant: tuple(rng.sample(i.charges, len(i.charges))) for i in shuffled}
        example = replace(defendants[0].example, charges=charges)
        return [replace(item, example=example) for item in shuffled]

    def loss(self, items: list[Item]) -> Tensor:
        surprises = [self._surprise(case[0].example) for case in by_case(items)]
        return torch.stack(surprises).sum() / self.units(items)

    def _surprise(self, example: Example) -> Tensor:
        """The negative log likelihood of the right answer, given the prompt."""
        prompt, answer = self.dialogue.prompt(example.case), self.dialogue.answer(example.charges)
        tokens = self.tensor([prompt + answer[:-1]])
        with autocast(self.device):
            output = self.llm(input_ids=tokens, logits_to_keep=len(answer), use_cache=False)
        logits = output.logits[0, -len(answer) :].float()  # (answer, vocabulary)
        return F.cross_entropy(logits, self.tensor(answer), reduction="sum")

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self._report_cuts(items)
        return super().outputs(items)

    def logits(self, items: list[Item]) -> Tensor:
        """Each charge's log likelihood, as `--decode rank` finds it."""
        rankers = [
            Ranker(tree)
            for case in by_case(items)
            for tree in self.dialogue.trees(case[0].case, [item.defendant for item in case])
        ]
        list(run_decoders(self.llm.get_base_model(), rankers, self.cases_per_pass))
        return self.tensor([ranker.reply and ranker.reply.likelihoods for ranker in rankers])

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1)

    def choices(self) -> list[Choice]:
        return [{"threshold": value} for value in THRESHOLDS] if self.task.multi_label else [{}]

    def stored(self) -> dict[str, Tensor]:
        """Not even the base model's buffers."""
        return dict(self.learned())

    def save_assets(self, folder: Path) -> None:
        save_adapter(self.llm, folder / ADAPTER_FOLDER)
        write_text(folder / TEMPLATE_FILE, self.template.text)

    def _report_cuts(self, items: list[Item]) -> None:
        cases = [case[0].case for case in by_case(items)]
        if cut := [case for case in cases if self.dialogue.shown(case).facts != case.facts]:
            note(f"{len(cut)} of {len(cases)} cases are too long, and lose the end of their facts.")
