"""Training and running the fine-tuned models."""

from collections.abc import Iterator

from benchmarks.measure import measure_parts
from benchmarks.table import COMPARISON, compared, header


def encoder_rows(_repeats: int) -> Iterator[str]:
    plain, ejudge, joint = (
        measure_parts("encoder_job.py", [name]) for name in ("plain", "ejudge", "joint")
    )
    yield header(*COMPARISON)
    for part, work in (("epoch", "first MUD epoch"), ("inference", "MUD test split")):
        yield compared(f"`ejudge`, {work}", "the plain recipe", ejudge[part], plain[part])
        yield compared(f"`joint`, {work}", "our `ejudge`", joint[part], ejudge[part])
