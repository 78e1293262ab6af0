import pytest

from harness.alignment import Aligner
from harness.cases import Case, Charge

ALIGNER = Aligner([Charge(name) for name in ("theft", "fraud", "抢劫罪", "诈骗罪")])


@pytest.mark.parametrize(
    ("reply", "last"),
    [
        ("Ann: theft\nBo: fraud\nCy: same as above", ("fraud",)),
        ("Ann: theft\nBo: fraud\nCy: same as Ann", ("theft",)),
        ("Ann: theft\nBo: fraud\nCy: same", ("fraud",)),
        ("Ann committed theft. Cy helped Ann and is guilty of the same offence.", ("theft",)),
        ("Ann committed theft. Cy is not guilty of the same offence.", ()),
        ("Ann committed theft. Cy did the same.", ()),
        ("Cy: fraud\nAnn: theft\nFor Cy the reasoning is the same.", ("fraud",)),
        ("Ann：抢劫罪\nBo：诈骗罪\nCy：同上", ("诈骗罪",)),
        ("Ann：抢劫罪\nBo：诈骗罪\nCy：与Ann相同", ("抢劫罪",)),
        ("Ann构成抢劫罪，Cy系其共犯，亦构成该罪。", ("抢劫罪",)),
        ("Ann构成抢劫罪，Cy不构成该罪。", ()),
    ],
)
def test_an_answer_may_point_back_to_another(reply, last):
    assert ALIGNER.align(Case("1", "Facts.", ("Ann", "Bo", "Cy")), reply).charges["Cy"] == last
