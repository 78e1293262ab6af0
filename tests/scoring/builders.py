from harness.cases import Case, Example, Prediction


def example(case_id, facts=None, **charges):
    gold = {name: tuple(text.split()) for name, text in charges.items()}
    return Example(Case(str(case_id), facts or f"facts of {case_id}", tuple(gold)), gold)


def prediction(case_id, off_list=None, unassigned="", outcome="answered", **charges):
    given = {name: tuple(text.split()) for name, text in charges.items()}
    return Prediction(str(case_id), given, off_list or {}, tuple(unassigned.split()), outcome)


def right_on(examples, ids):
    """Gold answers for the cases with these ids, and no answer for the rest."""
    ids = set(map(str, ids))
    return [
        Prediction(one.case.id, one.charges)
        if one.case.id in ids
        else Prediction.empty(one.case, "unreadable")
        for one in examples
    ]
