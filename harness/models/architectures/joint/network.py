"""Training `joint`, and the views of each defendant that it hands to the decision."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import logit
from torch import Tensor

from harness.cases import Case
from harness.models.architectures.joint import decision
from harness.models.architectures.joint.heads import Heads, Logits, relations
from harness.models.architectures.joint.linear import BlindSvm, passage_planes, rule_examples
from harness.models.architectures.joint.readers import FrozenReader, WordReader
from harness.models.architectures.joint.recipe import JointRecipe
from harness.models.base import Arrays, Choice, Item, Task, Verdict
from harness.models.inputs.items import by_case
from harness.models.inputs.passages import (
    NONE,
    Bounds,
    charge_evidence,
    element_evidence,
    kind_shares,
    names_in,
    sentence_labels,
    sentences_of,
    subjects_of,
)
from harness.models.network import Network

NGRAMS = "ngrams."
PASSAGE_LOSS = 0.3


class Joint(Network):
    """Our own model: one reading of a case, and one decision for all its defendants."""

    recipe: JointRecipe
    scored_epochs = 1
    knows_elements: Tensor
    company: Tensor

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        count = len(task.charges)
        self.encoder = (
            WordReader(self.recipe, task.revisions.get(self.recipe.encoder), self.device, folder)
            if self.recipe.fine_tune
            else FrozenReader(self.recipe, task.revisions, self.device)
        )
        self.heads = Heads(self.encoder.width, count, task.multi_label)
        self.heads.by_passage.requires_grad_(self.recipe.fine_tune)
        self.ngrams = BlindSvm(task)
        self.register_buffer("knows_elements", torch.zeros(1))
        self.register_buffer("company", torch.zeros(count, count))

    def peak_rate(self, parameter: str) -> float:
        pretrained = parameter.startswith("encoder.model.") and self.recipe.encoder_learning_rate
        return pretrained or self.recipe.learning_rate

    def units(self, items: list[Item]) -> int:
        return len(by_case(items))

    def save_assets(self, folder: Path) -> None:
        self.encoder.save(folder)

    def stored(self) -> dict[str, Tensor]:
        return super().stored() | dict(self.heads.named_parameters("heads"))

    def weights(self) -> Arrays:
        return super().weights() | {NGRAMS + k: v for k, v in self.ngrams.weights().items()}

    def load_weights(self, weights: Arrays) -> None:
        super().load_weights(weights)
        own = {k.removeprefix(NGRAMS): v for k, v in weights.items() if k.startswith(NGRAMS)}
        self.ngrams.load_weights(own)

    def begin(self, items: list[Item]) -> None:
        cases = by_case(items)
        self.encoder.read_ahead([case[0].case for case in cases])
        self.ngrams.learn(items)
        self.knows_elements.fill_(any(any(i.example.elements.values()) for i in items))
        gold = [self.targets([item.charges for item in case]) for case in cases]
        self.company.copy_(self.tensor(decision.company_odds(gold)))
        self._defendant_weights = self._balance(np.vstack(gold))
        indicated = [self._indicated(case).max(0) for case in cases]
        self._passage_weights = self._balance(np.vstack(indicated))
        if not self.recipe.fine_tune:
            self._solve_passages([case[0] for case in cases], indicated)

    def logits(self, cases: list[list[Item]]) -> list[Logits]:
        facts = [items[0].case for items in cases]
        return [
            self.heads(reading, self.tensor(relations(case, self.encoder.passages(case))))
            for case, reading in zip(facts, self.encoder(facts), strict=True)
        ]

    def loss(self, items: list[Item]) -> Tensor:
        cases = by_case(items)
        return torch.stack(list(map(self._case_loss, cases, self.logits(cases)))).mean()

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        return [
            {
                "passages": found.passages[row],
                "whole": found.whole[row],
                "kinds": found.kinds[row].softmax(-1),
                "by_passage": found.by_passage,
            }
            for found in self.logits(by_case(items))
            for row in range(len(found.whole))
        ]

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self.encoder.read_ahead([case[0].case for case in by_case(items)])
        outputs = super().outputs(items)
        for output, linear in zip(outputs, self.ngrams.outputs(items), strict=True):
            output["ngrams"] = logit(linear["charges"])
        remaining, odds = iter(outputs), self.company.cpu().numpy()
        for case in by_case(items):
            decision.add_company([next(remaining) for _ in case], odds)
        return outputs

    def choices(self) -> list[Choice]:
        return decision.choices(self.task.multi_label)

    def decide(self, output: Arrays, choice: Choice) -> tuple[str, ...]:
        return self.pick(decision.blend(output, choice), choice)

    def charge_logits(self, output: Arrays, choice: Choice) -> np.ndarray:
        return decision.blend(output, choice).astype(float) - choice.get("threshold", 0)

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        charges, passages = self.decide(output, choice), self.encoder.passages(item.case)
        if self.knows_elements:
            evidence = element_evidence(passages, output["kinds"])
        else:
            support = output["by_passage"] + np.log(1.001 - output["kinds"][:, NONE:])
            near_best = (support >= support.max(0) - 1) & self.targets([charges]).astype(bool)
            evidence = charge_evidence(passages, near_best, self.charge_names)
        return Verdict(charges, evidence)

    def _solve_passages(self, cases: list[Item], indicated: list[np.ndarray]) -> None:
        rules, names = zip(*rule_examples(self.task.charges), strict=True)
        read = self.encoder([*(item.case for item in cases), *rules])
        vectors = torch.cat([reading.passages for reading in read])
        targets = np.vstack([*indicated, self.targets([[name] for name in names])])
        weights = np.repeat(list(map(self.weight_of, cases)), list(map(len, indicated)))
        weights = np.append(weights, np.ones(len(rules)))
        planes = self.tensor(passage_planes(vectors.cpu().numpy(), targets, weights))
        self.heads.by_passage.load_state_dict({"weight": planes[:, :-1], "bias": planes[:, -1]})

    def _case_loss(self, items: list[Item], found: Logits) -> Tensor:
        example = items[0].example
        gold = self.gold(items)
        indicated = self.tensor(self._indicated(items))
        losses = [
            self._charge_loss(view, gold, self._defendant_weights)
            for view in (found.whole, found.passages)
        ]
        if self.task.multi_label:
            each = self._charge_loss(found.by_passage, indicated.amax(0), self._passage_weights)
        else:
            surprise = -(indicated * found.by_passage.log_softmax(-1)).sum()
            each = surprise / indicated.sum().clamp(min=1)
        if example.elements:
            passages = self.encoder.passages(example.case)
            kinds = gold.new_tensor(np.stack([kind_shares(passages, item) for item in items]))
            losses.append(F.cross_entropy(found.kinds.flatten(0, 1), kinds.flatten(0, 1)))
        else:
            odds = found.kinds[..., :NONE].logsumexp(-1) - found.kinds[..., NONE]
            losses.append(F.binary_cross_entropy_with_logits(odds, indicated.amax(-1)))
        return sum(losses, PASSAGE_LOSS * each)

    def _indicated(self, items: list[Item]) -> np.ndarray:
        """(defendants, passages, charges), from whichever evidence the case is labelled with.

        With none, a passage indicates the charges of whomever it is about.
        """
        example, passages = items[0].example, self.encoder.passages(items[0].case)
        if example.sentence_charges:
            rows = _sentence_numbers(example.case, passages)
            return np.stack([self.targets(sentence_labels(item))[rows] for item in items])
        if example.elements:
            own = [kind_shares(passages, item)[:, NONE] == 0 for item in items]
        else:
            subjects = subjects_of(names_in(example.case, passages))
            own = [np.array([not s or item.defendant in s for s in subjects]) for item in items]
        return np.stack(own)[..., None] * self.targets([item.charges for item in items])[:, None]

    def _charge_loss(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        if not self.task.multi_label:
            return F.cross_entropy(logits, targets)
        return F.binary_cross_entropy_with_logits(
            logits, targets, torch.where(targets > 0, weights[0], weights[1])
        )

    def _balance(self, targets: np.ndarray) -> Tensor:
        """(2, charges): weights that give a charge's positives and its negatives half each."""
        counts = np.stack([targets.sum(0), (1 - targets).sum(0)])
        return self.tensor(len(targets) / 2 / counts.clip(1))


def _sentence_numbers(case: Case, passages: Bounds) -> np.ndarray:
    """The sentence in which each passage ends."""
    starts = [start for start, _ in sentences_of(case)]
    return (np.searchsorted(starts, [end for _, end in passages]) - 1).clip(0)
