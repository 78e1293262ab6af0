"""`cecp` (Zhao et al., IJCAI 2022), a baseline of Wei et al., 2024."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Charge
from harness.models.base import Item, Task
from harness.models.layers.attention import WIDTH, BiGru, States
from harness.models.layers.charge_table import OnTable, Table, TableRecipe
from harness.models.layers.word_network import Words

QUOTAS = (6, 3, 3, 6)
"""How many clauses the agent picks for the objective, subject, subjective and object elements."""
SHARE_READING_ALL = 0.75
DISCOUNT = 0.95
ENTROPY_WEIGHT = 0.015
OVERLAP_PENALTY = 0.1
AGENT_WEIGHT = 0.1
"""The authors' agent learns at a tenth of the rate. Under one clipping, its loss is scaled too."""
EXCLUDED = -1e4


class CecpRecipe(TableRecipe):
    shipped = "element-texts.csv"
    stands_in = "definitions"


class Pool(nn.Module):
    """Attention with linear keys, whose query is the maximum over the words."""

    def __init__(self) -> None:
        super().__init__()
        self.key = nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, states: States) -> Tensor:
        return states.weighted(
            (self.key(states.values) @ states.max()[..., None])[..., 0] / WIDTH**0.5
        )


@dataclass(frozen=True)
class Element:
    """One type of constitutive element, as a batch meets it."""

    clauses: Tensor  # (passages, clauses, width)
    texts: Tensor  # (charges, width)

    def match(self, bilinear: nn.Module, is_chosen: Tensor) -> tuple[Tensor, Tensor]:
        """The chosen clauses and the charges' texts, each summed up by attention to the other."""
        is_any = is_chosen.any(1, keepdim=True)
        top = self.clauses.masked_fill(~is_chosen[..., None], EXCLUDED).amax(1)
        keys = bilinear(self.texts)
        weights = (torch.where(is_any, top, 0) @ keys.T).softmax(1)  # (passages, charges)
        scores = (self.clauses @ (weights @ keys)[..., None])[..., 0]
        facts = scores.masked_fill(~is_chosen, EXCLUDED).softmax(1)[:, None] @ self.clauses
        return torch.where(is_any, facts[:, 0], 0), weights @ self.texts


@dataclass(frozen=True)
class Pick:
    is_chosen: Tensor  # (types, passages, clauses), after the pick
    clause: Tensor  # (passages,)
    log_policy: Tensor  # (passages, clauses)
    value: Tensor  # (passages,)
    is_open: Tensor  # (passages,): whether a clause was left to pick


class Agent(nn.Module):
    def __init__(self, types: int) -> None:
        super().__init__()
        self.bilinears = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(types))
        self.by_element = nn.Linear(WIDTH, WIDTH, bias=False)
        self.by_history = nn.Linear(WIDTH, WIDTH, bias=False)
        self.clause_gate, self.state_gate = nn.Linear(WIDTH, 1), nn.Linear(2 * WIDTH, 1)
        self.history = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.Tanh())
        self.critic = nn.Sequential(nn.Linear(types * WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 1))

    def forward(self, elements: list[Element], is_real: Tensor) -> list[Pick]:
        """Cycle through the types, each picking one more clause until its quota is full."""
        chosen = [torch.zeros_like(is_real) for _ in elements]
        matches = list(map(Element.match, elements, self.bilinears, chosen))
        history, picks = torch.zeros_like(matches[0][0]), []
        quotas = list(zip(range(len(elements)), cycle(QUOTAS)))
        for kind in (k for turn in range(max(QUOTAS)) for k, quota in quotas if turn < quota):
            element, is_left = elements[kind], is_real & ~chosen[kind]
            scores = self._scores(element.clauses, matches[kind][1], history)
            log_policy = scores.masked_fill(~is_left, EXCLUDED).log_softmax(1)
            clause = log_policy.argmax(1)
            if self.training:
                clause = torch.multinomial(log_policy.detach().exp(), 1)[:, 0]
            value = self.critic(torch.cat([facts for facts, _ in matches], dim=1))[:, 0]
            is_picked = torch.arange(is_left.shape[1], device=clause.device) == clause[:, None]
            chosen[kind] = chosen[kind] | (is_picked & is_left)
            matches[kind] = element.match(self.bilinears[kind], chosen[kind])
            history = self.history(torch.cat([history, matches[kind][0]], dim=1))
            picks.append(Pick(torch.stack(chosen), clause, log_policy, value, is_left.any(1)))
        return picks

    def _scores(self, clauses: Tensor, text: Tensor, history: Tensor) -> Tensor:
        state = self.state_gate(torch.cat([history, text], dim=1))
        gate = (self.clause_gate(clauses)[..., 0] + state).sigmoid()
        queries = torch.stack([self.by_element(text), self.by_history(history)], dim=-1)
        by_element, by_history = (clauses @ queries).unbind(-1)
        return gate * by_element + (1 - gate) * by_history


class Cecp(OnTable):
    """CECP: an agent picks the clauses that match each constitutive element of the charges."""

    recipe: CecpRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        types = len(self.table)
        self.clause_gru, self.text_gru = BiGru(), BiGru()
        self.clause_pools = nn.ModuleList(Pool() for _ in range(types))
        self.text_pool = Pool()
        self.bilinears = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(types))
        self.classifier = nn.Linear(types * 3 * WIDTH, len(task.charges))
        self.agent = Agent(types)

    def stand_in(self, charges: Sequence[Charge]) -> Table:
        return {"definition": [charge.definition for charge in charges]}

    def read(self, words: Words) -> tuple[list[Element], Tensor]:
        """Each type of element, and which of (passages, clauses) are no padding."""
        states = words.read_clauses(self.clause_gru)
        clauses = [words.by_passage(pool(states)) for pool in self.clause_pools]
        cells = self.words_of_texts([cell for column in self.table.values() for cell in column])
        texts = self.text_pool(cells.read(self.text_gru)).unflatten(0, (len(self.table), -1))
        common = (-texts.var(1, keepdim=True)).sigmoid() * texts.mean(1, keepdim=True)
        distinct = (texts - 2 * common).clamp(-1, 1)
        return list(map(Element, [own.values for own in clauses], distinct)), clauses[0].is_real()

    def judge(self, elements: list[Element], is_chosen: Sequence[Tensor] | Tensor) -> Tensor:
        matches = map(Element.match, elements, self.bilinears, is_chosen)
        features = [part for facts, text in matches for part in (facts, text, facts * text)]
        return self.classifier(self.dropout(torch.cat(features, dim=1)))

    def scores(self, words: Words) -> Tensor:
        elements, is_real = self.read(words)
        return self.probabilities(self.judge(elements, self.agent(elements, is_real)[-1].is_chosen))

    def losses(self, words: Words, items: list[Item]) -> Tensor:
        gold = self.passage_gold(items)
        elements, is_real = self.read(words)
        picks = self.agent(
            [Element(e.clauses.detach(), e.texts.detach()) for e in elements], is_real
        )
        reads_all = self.step < int(SHARE_READING_ALL * self.steps)
        logits = self.judge(
            elements, [is_real] * len(elements) if reads_all else picks[-1].is_chosen
        )
        by_agent = self._agent_losses(elements, picks, gold)
        return self.charge_losses(logits, gold) + AGENT_WEIGHT * by_agent

    def _agent_losses(self, elements: list[Element], picks: list[Pick], gold: Tensor) -> Tensor:
        losses, future = [], torch.zeros_like(picks[0].value)
        for pick in reversed(picks):
            future = (
                torch.where(pick.is_open, self._reward(elements, pick, gold), 0) + DISCOUNT * future
            )
            advantage = future - pick.value
            taken = pick.log_policy.gather(1, pick.clause[:, None])[:, 0]
            entropy = -(pick.log_policy.exp() * pick.log_policy).sum(1)
            loss = -taken * advantage.detach() + advantage.square() - ENTROPY_WEIGHT * entropy
            losses.append(torch.where(pick.is_open, loss, 0))
        return torch.stack(losses).mean(0)

    @torch.no_grad()
    def _reward(self, elements: list[Element], pick: Pick, gold: Tensor) -> Tensor:
        scores = self.probabilities(self.judge(elements, pick.is_chosen))
        miss = 1 - gold.gather(1, scores.argmax(1, keepdim=True))[:, 0]
        takers = pick.is_chosen.sum(0).gather(1, pick.clause[:, None])[:, 0]
        overlap = torch.where(takers > 1, OVERLAP_PENALTY * (takers - 1 / len(elements)), 0)
        return (scores * F.normalize(gold, p=1)).sum(1) - miss - overlap

    def peak_rate(self, parameter: str) -> float:
        rate = super().peak_rate(parameter)
        return AGENT_WEIGHT * rate if parameter.startswith("agent.") else rate

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            "The types of element share one GRU for clauses, and one for the charges' texts.",
            "The agent is a synchronous actor-critic that learns from the first step, under the "
            "same optimiser. The classifier reads every clause for the first "
            f"{SHARE_READING_ALL:.0%} of the steps.",
        ]


ARCHITECTURE = Cecp
