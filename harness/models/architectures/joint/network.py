"""Training `joint`, and the views of each defendant that it hands to the decision."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import logit
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from harness.models.architectures.joint import decision
from harness.models.architectures.joint.heads import Heads, Logits, relations
from harness.models.architectures.joint.labels import indicated_charges, kind_targets
from harness.models.architectures.joint.linear import (
    BlindSvm,
    DocumentSvm,
    passage_planes,
    rule_examples,
)
from harness.models.architectures.joint.readers import FrozenReader, WordReader
from harness.models.architectures.joint.recipe import JointRecipe
from harness.models.base import Arrays, Choice, Item, Task, Verdict
from harness.models.inputs.items import by_case
from harness.models.inputs.passages import NONE, charge_evidence, element_evidence
from harness.models.layers.attention import States
from harness.models.network import Network, surprise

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
        self.linear_views = {"ngrams": BlindSvm(task)}
        if self.recipe.document_view:
            self.linear_views["documents"] = DocumentSvm(task)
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
        return super().weights() | {
            f"{view}.{name}": value
            for view, svm in self.linear_views.items()
            for name, value in svm.weights().items()
        }

    def load_weights(self, weights: Arrays) -> None:
        super().load_weights(weights)
        for view, svm in self.linear_views.items():
            own = [name for name in weights if name.startswith(f"{view}.")]
            svm.load_weights({name.removeprefix(f"{view}."): weights[name] for name in own})

    def begin(self, items: list[Item]) -> None:
        cases = by_case(items)
        self.encoder.read_ahead([case[0].case for case in cases])
        for svm in self.linear_views.values():
            svm.learn(items)
        self.knows_elements.fill_(any(any(i.example.elements.values()) for i in items))
        gold = [self.targets([item.charges for item in case]) for case in cases]
        self.company.copy_(self.tensor(decision.company_odds(gold)))
        self._defendant_weights = self._balance(np.vstack(gold))
        indicated = [own.max(0) for own in self._indicated(cases)]
        self._passage_weights = self._balance(np.vstack(indicated))
        if not self.recipe.fine_tune:
            self._solve_passages([case[0] for case in cases], indicated)

    def logits(self, cases: list[list[Item]]) -> Logits:
        facts = [items[0].case for items in cases]
        related = [row for case in facts for row in relations(case, self.encoder.passages(case))]
        return self.heads(self.encoder(facts), self._padded(related))

    def loss(self, items: list[Item]) -> Tensor:
        """Each case counts the same, however many defendants and passages it has."""
        cases = by_case(items)
        found, gold, indicated = self.logits(cases), self.gold(items), self._indicated(cases)
        by_defendant = (
            self._charge_losses(found.whole, gold, self._defendant_weights)
            + self._charge_losses(found.passages, gold, self._defendant_weights)
            + self._kind_losses(found.kinds, cases, indicated)
        )
        shares = gold.new_tensor([1 / len(case) for case in cases for _ in case])
        by_passage = self._passage_losses(found.by_passage, indicated)
        return (by_defendant @ shares + PASSAGE_LOSS * by_passage.sum()) / len(cases)

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        cases = by_case(items)
        found = self.logits(cases)
        views = found.passages, found.whole, found.kinds.softmax(-1), found.by_passage.values
        passages, whole, kinds, by_passage = (view.cpu() for view in views)
        lengths = found.by_passage.lengths
        case_of = [number for number, case in enumerate(cases) for _ in case]
        return [
            {
                "passages": passages[row],
                "whole": whole[row],
                "kinds": kinds[row, : lengths[case]],
                "by_passage": by_passage[case, : lengths[case]],
            }
            for row, case in enumerate(case_of)
        ]

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self.encoder.read_ahead([case[0].case for case in by_case(items)])
        outputs = super().outputs(items)
        for view, svm in self.linear_views.items():
            for output, linear in zip(outputs, svm.outputs(items), strict=True):
                output[view] = logit(linear["charges"])
        remaining, odds = iter(outputs), self.company.cpu().numpy()
        for case in by_case(items):
            decision.add_company([next(remaining) for _ in case], odds)
        return outputs

    def choices(self) -> list[Choice]:
        return decision.choices(self.task.multi_label, self.recipe.document_view)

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

    def _indicated(self, cases: list[list[Item]]) -> list[np.ndarray]:
        return [
            indicated_charges(items, self.encoder.passages(items[0].case), self.targets)
            for items in cases
        ]

    def _kind_losses(
        self, kinds: Tensor, cases: list[list[Item]], indicated: list[np.ndarray]
    ) -> Tensor:
        """(defendants,)"""
        targets = [
            own / len(own)
            for items, charges in zip(cases, indicated, strict=True)
            for own in kind_targets(items, self.encoder.passages(items[0].case), charges)
        ]
        each = kinds.log_softmax(-1)
        any_kind = each[..., :NONE].logsumexp(-1, keepdim=True)
        return -(self._padded(targets) * torch.cat([each, any_kind], dim=-1)).sum((1, 2))

    def _passage_losses(self, logits: States, indicated: list[np.ndarray]) -> Tensor:
        """(cases,)"""
        if not self.task.multi_label:
            shares = self._padded([own.sum(0) / max(1, own.sum()) for own in indicated])
            return surprise(logits.values, shares).sum(1)
        targets = self._padded([own.max(0) for own in indicated])
        each = self._charge_losses(logits.values, targets, self._passage_weights)
        return States(each[..., None], logits.lengths).mean()[:, 0]

    def _charge_losses(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        if not self.task.multi_label:
            return F.cross_entropy(logits, targets, reduction="none")
        return F.binary_cross_entropy_with_logits(
            logits, targets, torch.where(targets > 0, weights[0], weights[1]), reduction="none"
        ).mean(-1)

    def _padded(self, rows: Sequence[object]) -> Tensor:
        return self.tensor(pad_sequence(list(map(torch.as_tensor, rows)), batch_first=True))

    def _balance(self, targets: np.ndarray) -> Tensor:
        """(2, charges): weights that give a charge's positives and its negatives half each."""
        counts = np.stack([targets.sum(0), (1 - targets).sum(0)])
        return self.tensor(len(targets) / 2 / counts.clip(1))
