"""`harness data write`"""

import json
import random
import re
from pathlib import Path

import pytest

from harness.backends.protocol import Reply
from harness.datasets import load_dataset
from harness.datasets.splits import write_folder
from harness.teaching.orders import Order
from harness.teaching.vetting import read_case
from tests.loopback import completion, prompt_of

WORDS = "gate barn night ledger van rope cash window tenant letter river shop fence key yard"
STORY = (
    "Late one night Novak climbed over the fence of a timber yard, opened the office with a copied "
    "key, and carried off the cash box while the watchman slept."
)
CHINESE_STORY = "2021年3月，王某趁夜翻入某木材厂，用私配的钥匙打开办公室，取走现金八千元。"


def names_in(body):
    return re.findall(r"^- (\w+?)[,：]", prompt_of(body), re.MULTILINE)


def writer(body, _=None):
    chance = random.Random(prompt_of(body))
    if "被告人" in prompt_of(body):
        return completion("、".join(names_in(body)) + "".join(chance.choices(CHINESE_STORY, k=80)))
    return completion(
        " and ".join(names_in(body)) + " " + " ".join(chance.choices(WORDS.split(), k=30))
    )


@pytest.fixture
def write(cli, server):
    server.respond = writer

    def run(*flags, dataset="demo", out="out.jsonl", status=0):
        command = ("data", "write", "--dataset", dataset, "--out", out, *server.flags)
        return cli(*command, *flags, status=status)

    return run


def written(path="out.jsonl"):
    return load_dataset(path).splits["test"]


def test_written_cases_load_and_carry_the_charges_that_were_asked_for(write, server, demo):
    assert "Wrote 8 cases" in write("--cases", 8, "--concurrency", 1)
    for example, body, lead in zip(written(), server.bodies, demo.charge_names, strict=True):
        assert (lead,) in example.charges.values()
        for name, (charge,) in example.charges.items():
            assert f"- {name}, whose own acts and intent amount to {charge}," in prompt_of(body)
    first = Path("out.jsonl").read_text()
    assert "--overwrite" in write("--cases", 10, status=2)
    write("--cases", 10, "--overwrite")
    assert Path("out.jsonl").read_text().startswith(first)
    assert len(server.bodies) == 10


def test_the_writer_sees_no_scored_case_nor_a_copy_of_one(write, server, demo):
    train, test = demo.splits["train"], demo.splits["test"]
    write_folder(Path("mine"), {"train": train[:3], "dev": train[:2], "test": test}, demo.charges)
    write("--cases", 16, dataset="mine")
    prompts = "".join(map(prompt_of, server.bodies))
    assert train[2].case.facts in prompts
    assert not any(example.case.facts in prompts for example in (*train[:2], *test))


@pytest.mark.parametrize(
    ("source", "text"),
    [("mine/charges.txt", "poaching\nsmuggling\n"), ("mine", "盗窃罪,秘密窃取\n抢劫罪,暴力劫取\n")],
)
def test_a_list_of_charges_alone_becomes_a_training_split(write, source, text):
    Path("mine").mkdir()
    if source == "mine":
        Path("mine/charges.csv").write_text("name,definition\n" + text, encoding="gb18030")
    else:
        Path(source).write_text(text)
    write("--cases", 6, dataset=source, out="mine/train.jsonl")
    dataset = load_dataset("mine")
    assert dataset.language == ("zh" if source == "mine" else "en")
    assert len(dataset.splits["train"]) >= 5
    assert not dataset.multi_label
    assert "own files" in write("--overwrite", dataset="mine", out="mine/train.jsonl", status=2)


def test_cases_name_no_defendant_where_the_datasets_do_not(write):
    Path("mine").mkdir()
    Path("mine/train.csv").write_text("id,facts,charges\n1,He took it and ran.,theft; fraud\n")
    write("--cases", 2, dataset="mine")
    assert [example.charges for example in written()] == [{"": ("theft", "fraud")}] * 2


def test_copies_are_dropped(write, server, demo):
    stories = iter([STORY, STORY + " He fled.", demo.splits["test"][0].case.facts])

    def respond(body, _):
        return completion(f"{next(stories)} {' and '.join(names_in(body))} left.")

    server.respond = respond
    write("--cases", 3, "--concurrency", 1)
    assert [example.case.id for example in written()] == ["written-0-1"]
    dropped = map(json.loads, Path("out.dropped.jsonl").read_text().splitlines())
    assert [one["reason"] for one in dropped] == [
        "a copy of another written case",
        "a copy of one of the dataset's cases",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Sure, here is the case:\n\n**Facts:** {STORY}", STORY),
        (f"<think>A theft.</think>```\n# Case 1\n{STORY}\n```", STORY),
        (f"{STORY} He felt guilty.", f"{STORY} He felt guilty."),
        (f"案情：{CHINESE_STORY}犯罪嫌疑人自愿认罪。", f"{CHINESE_STORY}犯罪嫌疑人自愿认罪。"),
        (f"{STORY} It was Theft.", "names the charge or a verdict"),
        (f"{STORY} He was convicted of larceny.", "names the charge or a verdict"),
        (f"{CHINESE_STORY}其行为构成侵占罪。", "names the charge or a verdict"),
        (STORY.replace("Novak", "Novakovic"), "leaves out a defendant"),
        (STORY * 4, "repeats itself"),
        ("Novak took it.", "no account of facts"),
        (json.dumps({"facts": STORY}), "no account of facts"),
        (f"I cannot write about this. {STORY}", "refused"),
        (f"Novak {CHINESE_STORY}", "in another language"),
    ],
)
def test_what_is_kept_of_a_reply(text, expected):
    is_chinese = "王某" in text and "Novak" not in text
    charges = {"王某": ("盗窃罪",)} if is_chinese else {"Novak": ("theft",)}
    found = read_case(Order("1", charges, None, 0), Reply(text), "zh" if is_chinese else "en")
    assert (found if isinstance(found, str) else found.case.facts) == expected


def test_the_dry_run_and_the_cap(write, server):
    flags = ("--cases", 6, "--price", "openai/mock=5000,50000", "--concurrency", 1)
    assert "--max-cost 4 is reached" in write(*flags, "--max-cost", 4, status=1)
    assert "total 6 4 " in " ".join(write(*flags, "--dry-run").split())
    assert (len(server.bodies), Path("out.jsonl").exists()) == (4, False)
    write(*flags, "--max-cost", 4)
    assert len(server.bodies) == len(written()) == 6


def test_a_hopeless_writer_is_stopped_early(write, server):
    server.respond = lambda *_: completion("Once upon", "length")
    assert "raise --max-tokens" in write("--concurrency", 1, status=1)
    assert len(server.bodies) == 24


def test_an_edited_template_is_used_and_checked(cli, write, server):
    cli("prompts", "copy", "write", "mine")
    path = Path("prompts/mine.en.j2")
    text = path.read_text()
    path.write_text("Write about {{ defendants | join(', ') }}.")
    assert "leaves out a defendant or a charge" in write("--template", "mine", status=2)
    path.write_text("{{ exampel }}")
    assert 'Did you mean "example"' in write("--template", "mine", status=2)
    path.write_text(text + "Set it in Leeds.")
    write("--template", "mine", "--cases", 1)
    assert [prompt_of(body)[-6:] for body in server.bodies] == ["Leeds."]
