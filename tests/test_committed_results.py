"""The project's own run folders and model cards, which every later release must still open."""

import shutil
from pathlib import Path

from harness.datasets import load_dataset
from harness.models.training.folder import model_folders
from harness.runs.results import read_runs
from harness.scoring import point_scores

ROOT = Path(__file__).parents[1]


def copied_runs():
    shutil.copytree(
        ROOT / "results/runs", "results/runs", ignore=shutil.ignore_patterns("transcript.*")
    )
    return read_runs(Path("results"))


def test_each_score_follows_from_its_predictions(real_data):
    runs = [run for run in copied_runs() if run.info.source in ("mud", "aci", "lawbench")]
    datasets = {name: load_dataset(name) for name in {run.info.source for run in runs}}
    assert len(datasets) == 3
    for run in runs:
        scores = point_scores(run.examples(datasets[run.info.source]), run.predictions())
        assert scores == run.metrics.subsets["all"].values, run.name


def test_the_cards_settings_open():
    infos = [folder.info() for folder in model_folders(ROOT / "trained_models")]
    assert {"ejudge", "sentence-mtl"} <= {info.architecture for info in infos}
