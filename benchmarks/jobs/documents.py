"""A peer's side of `job.json`: each method's prompts and answers."""

import json
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment


@cache
def job() -> dict[str, Any]:
    return json.loads(Path("job.json").read_bytes())


def documents(method: str) -> list[dict[str, str]]:
    environment = Environment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["quoted"] = partial(json.dumps, ensure_ascii=False)
    template = environment.from_string(job()["template"])
    shared = {key: job()[key] for key in ("charge_names", "multi_label")}
    chosen = job()["demonstrations"][method] or _similar(int(method.removeprefix("similar-")))
    return [
        {
            "prompt": template.render(
                shared, case=case, demonstrations=[job()["train"][name] for name in names]
            ),
            "answer": case["answer"],
        }
        for case, names in zip(job()["test"], chosen, strict=True)
    ]


def lm_eval_dataset(method: str, **_: object) -> Any:
    from datasets import Dataset

    return {"test": Dataset.from_list(documents(method))}


def _words(text: str) -> list[str]:
    import rjieba

    if text.isascii() or not re.search("[\u4e00-\u9fff]", text):
        return re.findall(r"\w+", text.lower())
    return [word for word in rjieba.cut(text.lower()) if re.match(r"\w", word)]


def _similar(count: int) -> list[list[str]]:
    from rank_bm25 import BM25Okapi

    names = list(job()["train"])
    index = BM25Okapi([_words(case["facts"]) for case in job()["train"].values()])
    found = []
    for case, repeats in zip(job()["test"], job()["repeats"], strict=True):
        scores = index.get_scores(_words(case["facts"])).round(9)
        scores[repeats] = float("-inf")
        found.append([names[row] for row in (-scores).argsort(kind="stable")[:count]])
    return found
