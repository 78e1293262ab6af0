import pytest

from harness.cases import UNNAMED, Case, Example, Span
from harness.datasets import load_dataset
from harness.datasets.layouts import native_record
from tests.datasets.samples import examples, lines, refusal, save

FACTS = "A与B取走财物。"
TWO = Example(Case("0", FACTS, ("A", "B")), {"A": ("抢劫", "诈骗"), "B": ("盗窃",)})
OUTCOMES = [{"name": "B", "charges": ["盗窃"]}, {"name": "A", "charges": ["抢劫", "诈骗"]}]
JUDGED = [
    {"name": one["name"], "judgment": [{"standard_accusation": c} for c in one["charges"]]}
    for one in OUTCOMES
]
INFO = {"A": {"accusations": ["抢劫", "诈骗"]}, "B": {"accusations": ["盗窃"]}}


def cail(criminals, accusation):
    return {"fact": FACTS, "meta": {"accusation": accusation, "criminals": criminals}}


def read(record):
    [example] = examples(save("cases.json", lines(record)))
    return example


@pytest.mark.parametrize(
    "record",
    [
        {"id": 0, "fact": FACTS, "defendants": ["A", "B"], "outcomes": OUTCOMES},
        {"fact": FACTS, "interpretation": "A犯抢劫罪", "criminals_info": INFO},
        {"facts": FACTS, "defendants": OUTCOMES[::-1]},
        {"fact": FACTS, "defendants": ["A", "B"], "outcomes": JUDGED},
        {"fact": FACTS, "defendants": ["A", "B"], "judgments": OUTCOMES},
        {"0": {"facts": FACTS, "defendants": OUTCOMES[::-1]}},
        {"version": 2, "data": [{"facts": FACTS, "defendants": OUTCOMES[::-1]}]},
        {"facts": {"0": FACTS}, "defendants": {"0": OUTCOMES[::-1]}},
    ],
)
def test_several_defendants_with_several_charges(record):
    assert read(record) == TWO


@pytest.mark.parametrize(
    ("record", "charges"),
    [
        (cail(["A"], ["盗窃", "[制造、贩卖]毒品"]), {"A": ("盗窃", "制造、贩卖毒品")}),
        (cail(["A", "B"], ["盗窃"]), {UNNAMED: ("盗窃",)}),
        (cail(["A", "B"], ["盗窃", "诈骗"]), {UNNAMED: ("盗窃", "诈骗")}),
    ],
)
def test_cail2018_invents_no_label_for_a_criminal(record, charges):
    assert read(record).charges == charges


def test_an_objects_keys_are_its_cases_ids():
    path = save("a.json", lines({"k7": {"facts": "x"}, "3": {"facts": "y"}}))
    assert [example.case for example in examples(path)] == [Case("k7", "x"), Case("3", "y")]


def test_defendants_of_one_masked_name_become_one():
    outcomes = [{"name": "王某", "charges": [charge]} for charge in ("盗窃", "抢劫")]
    record = {"fact": FACTS, "defendants": ["王某", "王某"], "outcomes": outcomes}
    assert read(record).charges == {"王某": ("盗窃", "抢劫")}
    assert "same name" in load_dataset("cases.json").notes[0]


def test_a_lecard_query_is_a_case():
    example = read({"ridx": 5, "q": FACTS, "crime": ["盗窃罪"]})
    assert example == Example(Case("5", FACTS), {UNNAMED: ("盗窃罪",)})


def test_an_unknown_layout_is_refused_with_its_keys():
    assert 'keys "no", "story"' in refusal(save("a.jsonl", lines({"no": 1, "story": FACTS})))


def test_only_the_charges_of_a_tagged_answer_are_read():
    answers = [
        "刑期:4个月",
        "[罪名]抢劫;诈骗<eoa>",
        "[法条]264<eoa>",
        "【罪名】抢夺[刑期]3月",
        "诈骗",
    ]
    records = [{"instruction": "", "question": FACTS, "answer": answer} for answer in answers]
    dataset = load_dataset(save("a.jsonl", lines(*records)))
    found = {example.case.id: example.charges[UNNAMED] for example in dataset.splits["test"]}
    assert found == {"1": ("抢劫", "诈骗"), "3": ("抢夺",), "4": ("诈骗",)}
    assert "Left out" in dataset.notes[0]


def test_aci_marks_its_sentences():
    record = {
        "factid": "x",
        "text": ["He came.", "He stole."],
        "sent_labels": [[], ["theft"]],
        "doc_labels": ["theft"],
    }
    case = Case("x", "He came. He stole.", sentences=((0, 8), (9, 18)))
    assert read(record) == Example(case, {UNNAMED: ("theft",)}, {}, ((), ("theft",)))


def test_mud_elements_are_the_occurrences_tied_to_each_name():
    def label(name):
        objective = {"act": "取走财物///不在案情中", "res": "无"}
        entry = {"object": "财物", "subjective": "", "objective": objective}
        return {"subject": name, "charge": "盗窃罪", "sub+ob": [entry]}

    facts = "刘某某取走财物。刘某无故取走财物。"
    example = read({"id": "7", "facts": facts, "labels": [label("刘某"), label("刘某某")]})
    assert example.case.defendants == ("刘某", "刘某某")
    assert example.elements == {"刘某": (Span(12, 16, "act"),), "刘某某": (Span(3, 7, "act"),)}


def test_the_native_layout_keeps_elements_and_sentences():
    demo = load_dataset("demo").splits["train"]
    assert all(example.elements and example.sentence_charges for example in demo)
    assert examples(save("copy.jsonl", lines(*map(native_record, demo)))) == demo


def test_unlabelled_cases_have_no_charges():
    dataset = load_dataset(save("new.jsonl", lines({"facts": FACTS, "defendants": ["A", "B"]})))
    assert dataset.splits["test"] == (Example(TWO.case),)
    assert (dataset.charges, dataset.notes) == ((), ())


def test_an_unknown_header_is_pointed_out():
    [note] = load_dataset(save("a.csv", "id,facts,defendant,crime\n1,x,A,theft\n")).notes
    assert note == 'a.csv: found no "charges" and did not read "crime".'


def test_half_a_character_cannot_break_later_writing():
    assert examples(save("a.jsonl", '{"facts": "x\\ud83d"}'))[0].case.facts == "x\ufffd"
