from harness import api
from harness.cases import Case, Example, Prediction, Span
from harness.datasets import load_dataset
from harness.runs.shuffle import Shuffle


def test_names_swap_whole_and_answers_and_spans_map_back():
    names = ("刘某", "刘某某", "Li")
    facts = "刘某某打人，刘某望风。Lister saw Li drive."
    acts = dict(zip(names, ("刘某望风", "刘某某打人", "Li drive"), strict=True))
    spans = {n: (Span(facts.index(a), facts.index(a) + len(a), "act"),) for n, a in acts.items()}
    example = Example(Case("1", facts, names), {name: (name,) for name in names}, spans)
    seen = set()
    for seed in range(40):
        shuffle = Shuffle(example, seed)
        shown = shuffle.example
        seen.add(shown.case.facts)
        assert "Lister" in shown.case.facts
        for name, (original,) in shown.charges.items():
            (span,) = shown.elements[name]
            assert shown.case.facts[span.start : span.end] == acts[original].replace(original, name)
        restored = shuffle.restore(Prediction("1", shown.charges, evidence=shown.elements))
        assert (restored.charges, restored.evidence) == (example.charges, spans)
        assert tuple(restored.charges) == names
    assert len(seen) == 6


def test_a_predictor_that_leans_on_order_falls(real_data):
    mud = load_dataset("mud")
    gold = {e.case.id: list(e.charges.values()) for e in mud.splits["test"]}

    def by_order(case):
        return dict(zip(case.defendants, gold[case.id], strict=True))

    plain, shuffled = (
        api.evaluate(by_order, mud, perturb=perturb).set_index("subset")
        for perturb in (None, "shuffle")
    )
    assert plain.case_acc["hard"] == shuffled.case_acc["easy"] == shuffled.ceiling["hard"] == 100
    assert 25 < shuffled.case_acc["hard"] < 55
    assert set(shuffled.variant) == {"shuffle"}


def test_surnames_swap_with_their_names_and_the_unnamed_stay():
    case = Case("1", "Anna Liu met Bo Chen. Liu stole.", ("Anna Liu", "Bo Chen", "Mr X"))
    example = Example(case, {"Anna Liu": ("theft",), "Bo Chen": ("a",), "Mr X": ("b",)})
    shown = [Shuffle(example, seed).example for seed in range(10)]
    assert {(e.case.facts, e.charges["Bo Chen"], e.charges["Mr X"]) for e in shown} == {
        ("Anna Liu met Bo Chen. Anna Liu stole.", ("a",), ("b",)),
        ("Bo Chen met Anna Liu. Bo Chen stole.", ("theft",), ("b",)),
    }


def test_an_article_is_not_swapped_for_a_name():
    example = Example(Case("1", "A man saw A hit B. A ran.", ("A", "B")))
    shown = {Shuffle(example, seed).example.case.facts for seed in range(10)}
    assert shown == {example.case.facts, "A man saw B hit A. B ran."}
