import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from playwright.sync_api import sync_playwright

from harness.cases import Prediction, Span
from harness.datasets import data_hash, load_dataset
from harness.runs.info import RunInfo
from harness.runs.writing import write_run
from tests.loopback import serving
from tests.reporting.page.awkward import FACTS, MARKUP

# No page lives long enough to repay an emulated GPU or an optimising compiler.
LEAN = ["--disable-gpu", "--disable-software-rasterizer", "--js-flags=--no-opt --no-maglev"]


@pytest.fixture(scope="module")
def module_tab():
    # The shell draws the same pages, and spends no time on a window around them.
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("needs chromium-headless-shell or chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=LEAN)
        yield browser.new_page(offline=True)


@pytest.fixture
def tab(module_tab):
    """The page may raise no error, break none of its own policy, and reach no network."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error.message),
        "request": lambda sent: sent.url.startswith("file:") or faults.append(sent.url),
        "console": lambda line: "ERR_FILE_NOT_FOUND" in line.text or faults.append(line.text),
    }
    for event, listener in listeners.items():
        module_tab.on(event, listener)
    module_tab.set_viewport_size({"width": 1100, "height": 600})
    yield module_tab
    for event, listener in listeners.items():
        module_tab.remove_listener(event, listener)
    assert not faults


@pytest.fixture
def opened(tab, cli, results):
    """Build the report, and open it from disk at an address."""

    def open_report(run=None, **choices):
        cli("report")
        address = urlencode(({"run": run.name} if run else {}) | choices)
        tab.goto(f"{(results / 'report/index.html').as_uri()}#{address}")
        return tab

    return open_report


@pytest.fixture
def awkward_run(results, tmp_path):
    """Markup wherever text can go, and one case for each kind of error."""
    folder = tmp_path / "own"
    folder.mkdir()
    defendants = [{"name": "甲", "charges": ["抢劫罪"]}, {"name": MARKUP, "charges": ["__proto__"]}]
    for split, ids in (("train", ["shown"]), ("test", ["right", "swapped", "off", "cut"])):
        cases = [{"id": n, "facts": FACTS + n, "defendants": defendants} for n in ids]
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, cases)), encoding="utf-8")
    examples = load_dataset(folder).splits["test"]
    gold = examples[0].charges
    predictions = [
        Prediction("right", gold),
        Prediction(
            "swapped",
            {"甲": gold[MARKUP], MARKUP: gold["甲"]},
            evidence={"甲": (Span(2, 7, "act"),), MARKUP: (Span(5, 8, "act"),)},
        ),
        Prediction("off", {**gold, "甲": ()}, {"甲": (MARKUP,)}),
        Prediction.empty(examples[3].case, "cut_off"),
    ]
    line = {"messages": [{"role": "user", "content": FACTS}], "demonstrations": ["shown"]}
    lines = [
        json.dumps(line | {"id": p.id, "reply": f"{p.id} {MARKUP}\ud83d"}) for p in predictions
    ]
    transcript = tmp_path / "transcript"
    transcript.write_text("\n".join(lines), encoding="utf-8")
    pool = {"train_hash": data_hash(load_dataset(folder).splits["train"])}
    info = RunInfo(
        "own", str(folder), "test", MARKUP, "fixed-1", settings=pool, details={"text": MARKUP}
    )
    return write_run(results, info, examples, predictions, transcript)


@pytest.fixture
def server():
    """Playwright holds this thread's event loop, so the server is started from another."""
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        yield pool.submit(stack.enter_context, serving(None)).result()
