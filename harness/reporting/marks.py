"""Significance marks: which scores differ from a baseline's, by the paired test of `compare`."""

from collections.abc import Mapping, Sequence

from harness.errors import InputError
from harness.reporting.comparison import SIGNIFICANT, compare_runs
from harness.reporting.gold import Gold
from harness.reporting.labels import describe
from harness.reporting.leaderboard import Row
from harness.reporting.seeds import Group
from harness.runs.folder import Run
from harness.scoring.paired import Difference

HIGHER, LOWER = "↑", "↓"


class Marks:
    def __init__(
        self, baseline: Group, rows: Sequence[Row], runs: Mapping[str, Run], gold: Gold
    ) -> None:
        """Test each of the rows that is on the baseline's cases. `runs` are by name."""
        self._baseline = baseline
        self._differences: dict[tuple[str, str], dict[str, Difference]] = {}
        for row in (row for row in rows if row["source"] == "measured"):
            own = [runs[name] for name in row.get("runs", [row["run"]])]
            if own[0].data_hash == baseline.runs[0].data_hash:
                comparison = compare_runs(baseline.runs, own, row["subset"], gold)
                self._differences[row["run"], row["subset"]] = comparison.metrics
        if not self._differences:
            raise InputError(
                f"None of these rows is on the cases of {baseline.name}. Give --against a run "
                "from the same table."
            )

    def arrow(self, row: Row, column: str) -> str:
        one = self._differences.get((row["run"], row["subset"]), {}).get(column)
        if not one or one.p_value >= SIGNIFICANT:
            return ""
        return HIGHER if one.difference > 0 else LOWER

    def explained(self, rows: Sequence[Row]) -> list[str]:
        if not any((row["run"], row["subset"]) in self._differences for row in rows):
            return []
        return [
            f"{HIGHER} higher and {LOWER} lower than {describe(self._baseline.label)}, at "
            f"p < {SIGNIFICANT} in a paired permutation test, uncorrected for the other marks."
        ]
