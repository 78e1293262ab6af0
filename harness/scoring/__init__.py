"""Metrics, their intervals, and paired tests. docs/metrics.md defines them."""

from harness.scoring.counts import METRICS
from harness.scoring.metrics import Metrics, Scores, point_scores, score

__all__ = ["METRICS", "Metrics", "Scores", "point_scores", "score"]
