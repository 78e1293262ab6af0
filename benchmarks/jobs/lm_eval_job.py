"""lm-eval through its Python API: no bundled tasks, no sample files, no bootstrap."""

import json
from pathlib import Path

import lm_eval
from documents import job, lm_eval_dataset
from lm_eval.tasks import TaskManager

results = lm_eval.simple_evaluate(
    tasks=[task | {"custom_dataset": lm_eval_dataset} for task in job()["tasks"]],
    task_manager=TaskManager(include_defaults=False),
    apply_chat_template=True,
    bootstrap_iters=0,
    log_samples=False,
    torch_random_seed=None,
    **job()["arguments"],
)
Path("scores.json").write_text(json.dumps(results["results"], default=str), "utf-8")
