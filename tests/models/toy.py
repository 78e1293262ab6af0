"""Short generated cases that a tiny model can learn from in a second.

A deed gives its charge away. Its doer, its setting and its neighbours are drawn anew for each case,
so a held-out case is solved only by reading the defendant's own deed.
"""

from dataclasses import replace
from random import Random

from harness.cases import Case, Charge, Dataset, Example, Span

CHARGES = (
    Charge("theft", "Taking goods by stealth.\nNo force is used.", "property"),
    Charge("fraud", "Gaining money by a lie.\nThe victim pays willingly.", "property"),
    Charge("assault", "Hurting a body.\nNothing is taken.", "person"),
    Charge("kidnapping", "Holding a captive.\nHe cannot leave.", "person"),
)
DEEDS = {
    "theft": "stole wallets",
    "fraud": "forged invoices",
    "assault": "punched guards",
    "kidnapping": "abducted children",
}
PEOPLE = ["Ada", "Bram", "Cleo", "Dov", "Edda", "Finn", "Gus", "Hana"]
SCENERY = (  # noqa: SIM905
    "rain snow fog wind dusk dawn noon frost hail heat barn dock mill yard lane pier park farm "
    "shed hall bridge tower river field market station garden harbour meadow valley"
).split()
SIZES = {"train": 40, "dev": 8, "test": 24}


def toy_example(case_id, deeds, rng):
    """`deeds` are pairs of a defendant and a charge, and each becomes a sentence."""
    facts = f"{' '.join(rng.sample(SCENERY, 5)).capitalize()}."
    sentences, charges, elements = [(0, len(facts))], {}, {}
    for name, charge in deeds:
        act = f"{name} {DEEDS[charge]}"
        start, facts = len(facts) + 1, f"{facts} {act}, {rng.choice(SCENERY)}."
        sentences.append((start, len(facts)))
        charges[name] = (*charges.get(name, ()), charge)
        elements[name] = (*elements.get(name, ()), Span(start, start + len(act), "act"))
    case = Case(case_id, facts, tuple(sorted(charges)), tuple(sentences))
    return Example(case, charges, elements, ((), *((charge,) for _, charge in deeds)))


def toy_cases(prefix, count, multi_label=False):
    """Every other case has a second charge: a co-defendant's or, if that may be, the same one's."""
    rng, examples = Random(prefix), []
    for number in range(count):
        first = list(DEEDS)[number // 2 % len(DEEDS)]
        second = rng.choice([charge for charge in DEEDS if charge != first])
        names = [rng.choice(PEOPLE)] * 2 if multi_label else rng.sample(PEOPLE, 2)
        deeds = list(zip(names, [first, second][: 1 + number % 2], strict=False))
        examples.append(toy_example(f"{prefix}-{number}", deeds, rng))
    return tuple(examples)


def toy_dataset(multi_label=False):
    splits = {split: toy_cases(split, size, multi_label) for split, size in SIZES.items()}
    return Dataset("toy", CHARGES, splits, "en", multi_label=multi_label)


def bare(examples):
    """With charges as their only labels."""
    return tuple(Example(example.case, example.charges) for example in examples)


def twins(examples):
    """The same cases under other ids, with one more word."""
    return tuple(
        replace(e, case=replace(e.case, id=f"twin-{e.case.id}", facts=f"{e.case.facts} Indeed."))
        for e in examples
    )
