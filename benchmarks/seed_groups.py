"""`python -m benchmarks.seed_groups`: how often `compare` finds a difference between equal groups.

Both groups are three seeds of one simulated model. Cases differ in difficulty, each answer has its
own luck, and a seed may also be better or worse on every case.
"""

import numpy as np

from harness.cases import Case, Example, Prediction
from harness.reporting.comparison import SIGNIFICANT
from harness.scoring.paired import compare_groups
from harness.scoring.verdicts import CaseVerdict, judge

CASES, SEEDS, TRIALS = 200, 3, 200
SEED_EFFECTS = (0.0, 0.3, 0.6)  # standard deviations, in logits


def main() -> None:
    generator = np.random.default_rng(0)
    examples = [Example(Case(str(number), ""), {"": ("a",)}) for number in range(CASES)]
    verdicts = [
        {is_right: judge(e, Prediction(e.case.id, {"": ("a" if is_right else "b",)}))
         for is_right in (True, False)}
        for e in examples
    ]  # fmt: skip

    def run(ease: np.ndarray, seed_effect: float) -> list[CaseVerdict]:
        logits = ease + generator.normal(0, seed_effect) + generator.logistic(size=CASES)
        return [either[bool(logit > 0)] for either, logit in zip(verdicts, logits, strict=True)]

    print("| Mean sd over seeds | One run against one | Group against group |\n|---:|---:|---:|")
    for effect in SEED_EFFECTS:
        sds, alone, grouped = [], [], []
        for _ in range(TRIALS):
            ease = generator.normal(1, 2, CASES)
            a, b = ([run(ease, effect) for _ in range(SEEDS)] for _ in range(2))
            found = compare_groups(a, b).metrics["acc"]
            sds.append(found.sd_a or 0)
            grouped.append(found.p_value < SIGNIFICANT)
            alone.append(compare_groups(a[:1], b[:1]).metrics["acc"].p_value < SIGNIFICANT)
        print(f"| {np.mean(sds):.1f} | {np.mean(alone):.1%} | {np.mean(grouped):.1%} |", flush=True)


if __name__ == "__main__":
    main()
