"""The report's scores and charts. Nothing here is read from a case."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from harness.reporting.charts.confusion import Matrix, confusion_spec
from harness.reporting.charts.escalation import escalation_spec
from harness.reporting.charts.leagues import KINDS, LeagueCharts
from harness.reporting.charts.panel import THEME, TITLES
from harness.reporting.leaderboard import Row, leagues, pooled
from harness.reporting.page_files import Data
from harness.reporting.standing import STANDINGS, explained
from harness.reporting.wording import title
from harness.runs.folder import Run


def summary(runs: Sequence[Run], rows: Sequence[Row], data: Data) -> dict[str, Any]:
    charts = LeagueCharts(runs, rows)

    def charts_of(league: Sequence[Row]) -> str:
        panels = {
            kind: {name: list(map(vars, charts.panels(kind, league, name))) for name in TITLES}
            for kind in KINDS
        }
        return data.add(panels)

    return {
        "leagues": [
            {
                "title": title(league),
                "rows": league,
                "pooled": pooled(league),
                "charts": charts_of(league),
            }
            for league in leagues(rows)
        ],
        "standings": [(name, name and explained(name)) for name in STANDINGS],
        "theme": THEME,
        "confusionSpec": confusion_spec(),
        "escalationSpecs": {metric: escalation_spec(metric) for metric in TITLES},
    }


def run_summary(run: Run, label: Mapping[str, Any], data: Data) -> dict[str, Any]:
    """Names from data are never keys: in a script, one such as `__proto__` would vanish."""
    basics = {key: getattr(run.info, key) for key in ("dataset", "split", "date")}
    entry = {"name": run.name, "label": label, "data": run.data_hash[:12], **basics}
    if not run.metrics:
        return entry
    scores = {
        "subsets": {name: asdict(one) for name, one in run.metrics.subsets.items()},
        "charges": [{"name": name, **asdict(one)} for name, one in run.metrics.charges.items()],
        "matrix": Matrix(run.metrics).marks(),
    }
    return entry | {"scores": data.add(scores)}
