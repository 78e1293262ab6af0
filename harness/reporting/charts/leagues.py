"""The charts of one league of the leaderboard."""

from collections.abc import Sequence

from harness.reporting.charts.cost import cost_panels
from harness.reporting.charts.curves import curve_panels
from harness.reporting.charts.panel import Panel
from harness.reporting.families import curve_families
from harness.reporting.leaderboard import Row
from harness.runs.folder import Run

KINDS = ("curves", "cost")


class LeagueCharts:
    def __init__(self, runs: Sequence[Run], rows: Sequence[Row]) -> None:
        self._families = curve_families(runs)
        self._published = [row for row in rows if row["source"] == "published"]
        self._trained = {run.name for run in runs if all(part.is_trained for part in run.parts)}

    def panels(self, kind: str, league: Sequence[Row], metric: str) -> list[Panel]:
        if kind == "cost":
            return cost_panels(league, self._trained, metric)
        return curve_panels(league, self._published_beside(league[0]), self._families, metric)

    def _published_beside(self, measured: Row) -> list[Row]:
        """A paper's figure is no yardstick for a sample of its cases."""
        if measured["limit"]:
            return []
        keys = ("dataset", "split", "subset")
        return [row for row in self._published if all(row[key] == measured[key] for key in keys)]
