import pytest
from scipy.stats import binomtest

from harness.scoring.paired import compare_groups
from harness.scoring.verdicts import judge_all
from tests.scoring.builders import example, right_on

EXAMPLES = [example(n, A="x" if n < 50 else "y", B="z") for n in range(100)]


def compared(right_in_a, right_in_b):
    a, b = (judge_all(EXAMPLES, right_on(EXAMPLES, ids)) for ids in (right_in_a, right_in_b))
    return compare_groups([a], [b])


@pytest.mark.parametrize(("won", "lost"), [(4, 0), (12, 5), (3, 11), (6, 6), (30, 2)])
def test_case_accuracy_gets_the_exact_mcnemar_p_value(won, lost):
    comparison = compared(range(50), range(lost, 50 + won))
    case_acc = comparison.metrics["case_acc"]
    assert case_acc.difference == won - lost
    assert case_acc.p_value == pytest.approx(binomtest(won, won + lost).pvalue, abs=0.02)
    assert comparison.won == tuple(map(str, range(50, 50 + won)))
    assert comparison.lost == tuple(map(str, range(lost)))


def test_a_run_does_not_differ_from_itself():
    comparison = compared(range(60), range(60))
    found = {(one.difference, one.interval, one.p_value) for one in comparison.metrics.values()}
    assert found == {(0, (0, 0), 1)}
    assert comparison.won == comparison.lost == comparison.charges == ()


def test_pairing_finds_a_gain_that_separate_intervals_would_hide():
    comparison = compared(range(50), range(58))
    low, high = comparison.metrics["acc"].interval
    assert 2 <= low < 8 < high <= 15
    assert [one.charge for one in comparison.charges] == ["y", "z"]
