"""Inspect through its Python API: no display, and no samples in its log."""

import sys

from documents import documents, job
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match

tasks = [
    Task(
        [Sample(one["prompt"], target=one["answer"]) for one in documents(method)],
        scorer=match("exact"),
        name=method,
    )
    for method in job()["demonstrations"]
]
logs = eval(
    tasks,
    model="openai-api/loopback/model",
    model_base_url=job()["url"],
    max_connections=job()["concurrency"],
    temperature=0,
    display="none",
    log_realtime=False,
    log_samples=False,
)
sys.exit(any(log.status != "success" for log in logs))
