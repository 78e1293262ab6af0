"""Which cases to ask for. We choose names and charges, and the LLM writes only the facts."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from harness.cases import UNNAMED, Case, ChargesByDefendant, Dataset, Example

MOST_DEFENDANTS = 4
PAIR_SHARE = 1 / 3
"""With no training case to follow, so many cases have a second defendant or charge."""
SURNAMES = {
    "en": (
        "Abbott", "Acosta", "Banerjee", "Barlow", "Castillo", "Connolly", "Dawson", "Diallo",
        "Ellison", "Farouk", "Fischer", "Gallagher", "Haddad", "Hendricks", "Ibrahim", "Jansen",
        "Kowalski", "Lambert", "Mensah", "Moreno", "Nakamura", "Novak", "Okafor", "Osborne",
        "Patel", "Quinlan", "Rossi", "Sandoval", "Sharma", "Thornton", "Vargas", "Whitaker",
    ),
    "zh": tuple(f"{name}某" for name in "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩"),
}  # fmt: skip


@dataclass(frozen=True)
class Order:
    id: str
    charges: ChargesByDefendant
    pattern: Example | None
    """A training case with such charges, to show."""
    draw: int
    """A random number, by which a template can vary its wording."""
    keeps_names: bool = True
    """False where the dataset's cases name no defendants."""

    def case(self, facts: str) -> Case:
        return Case(self.id, facts, tuple(self.charges))

    def filled(self, facts: str) -> Example:
        if self.keeps_names:
            return Example(self.case(facts), self.charges)
        (given,) = self.charges.values()
        return Example(Case(self.id, facts), {UNNAMED: given})


def draw_orders(dataset: Dataset, pool: Sequence[Example], count: int, seed: int) -> list[Order]:
    """The charges take turns to lead. A longer list extends a shorter one."""
    patterns: dict[str, list[Example]] = {name: [] for name in dataset.charge_names}
    for example in sorted(pool, key=lambda example: example.case.facts):
        for charge in {charge for given in example.charges.values() for charge in given}:
            patterns[charge].append(example)
    keeps_names = not pool or any(example.case.defendants != (UNNAMED,) for example in pool)
    orders = []
    for number, lead in zip(range(1, count + 1), cycle(dataset.charge_names), strict=False):
        chance = random.Random(f"{seed} {number}")
        pattern = chance.choice(patterns[lead]) if patterns[lead] else None
        roles = _roles_in(pattern, lead) if pattern else _new_roles(dataset, lead, chance)
        roles = roles[: MOST_DEFENDANTS if keeps_names else 1]
        chance.shuffle(roles)  # or a defendant's place would give the charge away
        names = chance.sample(SURNAMES[dataset.language], len(roles))
        charges = dict(zip(names, roles, strict=True))
        draw = chance.randrange(10**9)
        orders.append(Order(f"written-{seed}-{number}", charges, pattern, draw, keeps_names))
    return orders


def _roles_in(pattern: Example, lead: str) -> list[tuple[str, ...]]:
    """Each defendant's charges, those with the lead first."""
    return sorted(filter(None, pattern.charges.values()), key=lambda given: lead not in given)


def _new_roles(dataset: Dataset, lead: str, chance: random.Random) -> list[tuple[str, ...]]:
    if chance.random() >= PAIR_SHARE:
        return [(lead,)]
    other = chance.choice(dataset.charge_names)
    if dataset.multi_label and other != lead and chance.random() < 0.5:
        return [(lead, other)]
    return [(lead,), (chance.choice([lead, other]),)]
