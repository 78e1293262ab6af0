"""Index cases and rank them for each query. The texts are a dataset's clauses, drawn anew."""

import random
import sys

from rank_bm25 import BM25Okapi
from stopwatch import timed

from harness.datasets import load_dataset
from harness.models.inputs.passages import clauses_of
from harness.retrievers import best
from harness.retrievers.bm25 import Bm25Index, segment

SAMPLED_SCORES = 500_000
"""`get_scores` is timed on as many queries as give this many scores."""

side, dataset, query_count, case_count = sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])
facts = [example.case.facts for example in load_dataset(dataset).splits["train"]]
clauses = [text[start:end] for text in facts for start, end in clauses_of(text)]
rng = random.Random(0)
cases, queries = (
    ["".join(rng.choices(clauses, k=len(clauses) // len(facts))) for _ in range(count)]
    for count in (case_count, query_count)
)
if side == "ours":
    with timed("index"):
        index = Bm25Index(cases)
    with timed("queries"):
        for scores in index.scores(queries):
            best(scores, 4)
else:
    with timed("index"):
        okapi = BM25Okapi(list(map(segment, cases)))
    sample = queries[: SAMPLED_SCORES // case_count]
    with timed("queries", len(queries) / len(sample)):
        for query in sample:
            best(okapi.get_scores(segment(query)), 4)
