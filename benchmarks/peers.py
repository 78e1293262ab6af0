"""Each tool's command for a workload, set up as well as its documentation allows."""

import json
import shutil
from pathlib import Path
from typing import Any

from benchmarks.environments import peer_program
from benchmarks.measure import JOBS, Command
from benchmarks.workload import Workload

CONCURRENCY = 64
MAX_TOKENS = 64


def ours(work: Workload, folder: Path, url: str) -> Command:
    return work.command("--model", "openai/model", "--base-url", url, "--concurrency", CONCURRENCY)


def inspect(work: Workload, folder: Path, url: str, retrieved: bool = True) -> Command:
    work.write_job(folder, retrieved, url=url, concurrency=CONCURRENCY)
    return [peer_program("inspect"), JOBS / "inspect_job.py"]


def lm_eval_api(
    work: Workload, folder: Path, url: str, retrieved: bool = True, cache: str | None = None
) -> Command:
    service = {"model": "local-chat-completions", "model_args": _service(url), "use_cache": cache}
    return lm_eval_job(work, folder, service, retrieved)


def lm_eval_job(
    work: Workload, folder: Path, arguments: dict[str, Any], retrieved: bool = True
) -> Command:
    work.write_job(folder, retrieved, tasks=_tasks(work), arguments=arguments)
    return [peer_program("lm-eval"), JOBS / "lm_eval_job.py"]


def lm_eval_command_line(work: Workload, folder: Path, url: str, cache: bool = False) -> Command:
    work.write_job(folder)
    shutil.copy(JOBS / "documents.py", folder)
    for task in _tasks(work):
        lines = [f"{key}: {json.dumps(value)}" for key, value in task.items()]
        lines.append("custom_dataset: !function documents.lm_eval_dataset")
        (folder / f"{task['task']}.yaml").write_text("\n".join(lines), "utf-8")
    return [
        peer_program("lm-eval", "lm-eval"),
        *("run", "--model", "local-chat-completions", "--apply_chat_template"),
        *("--model_args", ",".join(f"{key}={value}" for key, value in _service(url).items())),
        *("--include_path", folder, "--tasks", ",".join(task["task"] for task in _tasks(work))),
        *(("--use_cache", "cache") if cache else ()),
    ]


def _service(url: str) -> dict[str, object]:
    return {"model": "model", "base_url": f"{url}/chat/completions", "num_concurrent": CONCURRENCY}


def _tasks(work: Workload) -> list[dict[str, Any]]:
    return [
        {
            "task": f"charges-{method}",
            "dataset_kwargs": {"method": method},
            "test_split": "test",
            "output_type": "generate_until",
            "doc_to_text": "prompt",
            "doc_to_target": "answer",
            "generation_kwargs": {"until": [], "do_sample": False, "max_gen_toks": MAX_TOKENS},
            "metric_list": [
                {"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}
            ],
        }
        for method in work.briefs
    ]
