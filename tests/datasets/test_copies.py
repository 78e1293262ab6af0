import hashlib
import random
import time

import pytest

from harness.cases import Case
from harness.datasets import load_dataset
from harness.datasets.copies import copy_groups, find_copies, match_sketches, sketches

ENGLISH = (
    "On 3 May 2020 Okafor climbed the fence of a timber yard, broke the lock of the office and "
    "left with the cash box, which he later threw into the canal."
)
CHINESE = "2020年5月3日，被告人周某翻墙进入木材厂，撬开办公室门锁后拿走钱箱，随后将空箱扔进河里。"


def cases(*texts, prefix="case"):
    return [Case(f"{prefix} {number}", text) for number, text in enumerate(texts)]


def invented(seed, words):
    draw = random.Random(seed)
    return " ".join(f"w{draw.randrange(5000)}" for _ in range(words))


@pytest.mark.parametrize(
    ("text", "twin"),
    [
        (ENGLISH, ENGLISH.upper().replace(", ", " ,\n")),
        (ENGLISH, ENGLISH.replace("the office", "the back office")),
        (ENGLISH, ENGLISH.replace(" later", "")),
        (ENGLISH, ENGLISH.replace("canal", "river")),
        (ENGLISH, ENGLISH + " The police found it there on the following morning."),
        (ENGLISH, ENGLISH.replace("3 May 2020 Okafor", "19 June 2021 Anna Berg")),
        (CHINESE, CHINESE.replace("2020", "２０２０").replace("，", ",")),
        (CHINESE, CHINESE.replace("拿走", "悄悄拿走")),
        (CHINESE, CHINESE + "案发后其如实供述了上述事实。"),
        (CHINESE, CHINESE.replace("2020年5月3日", "2018年11月20日").replace("周某", "欧阳某某")),
        ("Liu stole a phone.", "Liu stole a red phone."),
        ("周某偷走一部手机。", "周某偷走了一部手机。"),
        ("피고인은 가게에서 전화를 훔쳤다.", "피고인은 어제 가게에서 전화를 훔쳤다."),
        ("Theft.", "theft"),
        ("???", "???"),
    ],
)
def test_a_near_copy_is_found_from_either_side(demo, text, twin):
    others = [example.case for example in demo.splits["train"]]
    for one, other in ((text, twin), (twin, text)):
        assert find_copies([*others, Case("a", one)], [Case("b", other)]) == [(len(others),)]
    assert copy_groups([*cases(text, twin), *others])[0] == (0, 1)


def test_different_cases_are_no_copies(demo):
    texts = [example.case.facts for examples in demo.splits.values() for example in examples]
    texts += ["Liu lied.", "Liu stole.", "???", "!!!", "周某偷走一部手机。", "周某骗取他人钱款。"]
    assert len(copy_groups(cases(*texts))) == len(texts)


@pytest.mark.parametrize(("count", "form_words"), [(10, 60), (300, 60), (300, 400)])
def test_boilerplate_makes_no_copy_and_hides_none(count, form_words):
    texts = [f"{invented('form', form_words)} {invented(n, 30)}" for n in range(count + 1)]
    pool = cases(*texts[:count])
    assert find_copies(pool, cases(texts[count], texts[5] + " again")) == [(), (5,)]
    assert len(copy_groups(pool)) == count


def test_a_case_with_many_near_copies_finds_them_all():
    twins = [ENGLISH.replace("Okafor", f"Name{number}") for number in range(12)]
    assert find_copies(cases(*twins), [Case("x", ENGLISH)]) == [tuple(range(12))]


def test_an_excerpt_is_a_copy_only_under_the_same_id():
    pool = [Case("7", f"{ENGLISH} {invented(0, 200)}")]
    asked = [Case("7", ENGLISH), Case("8", ENGLISH), Case("7", invented(1, 30))]
    assert find_copies(pool, asked) == [(0,), (), ()]


def test_copies_of_copies_share_a_group():
    first, second, third, fourth = (invented(seed, 40) for seed in range(4))
    texts = [first, fourth, f"{first} {second}", f"{first} {second} {third}", second]
    assert copy_groups(cases(*texts)) == [(0, 2, 3, 4), (1,)]


def test_nothing_has_no_copies():
    assert find_copies([], cases("a")) == [()]
    assert find_copies(cases("a"), []) == copy_groups([]) == []


def test_thousands_of_identical_or_formulaic_texts_take_linear_time():
    def seconds(count):
        pool = cases(*[ENGLISH] * count, *(f"{CHINESE} {n}" for n in range(count)))
        start = time.process_time()
        assert len(find_copies(pool, pool)[0]) == len(copy_groups(pool)[0]) == count
        return time.process_time() - start

    assert seconds(4000) < 24 * seconds(500)


def test_stored_sketches_stay_readable():
    stored = sketches(cases(ENGLISH, CHINESE))
    assert match_sketches(stored, sketches([Case("x", CHINESE + "完")])) == [(1,)]
    assert hashlib.sha256(stored.astype("<u4").tobytes()).hexdigest()[:16] == "105db02cf7b79a90"


def test_few_of_muds_test_cases_are_copies(real_data):
    train, _, test = ([e.case for e in split] for split in load_dataset("mud").splits.values())
    found = {case.id for case, rows in zip(test, find_copies(train, test), strict=True) if rows}
    assert {"2569335", "1241617", "2616655"} < found
    assert len(found) < 8
