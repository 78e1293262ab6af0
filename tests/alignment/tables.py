"""A short notation for what a reply should be read as.

"theft | fraud+!arson | -" gives three defendants theft; fraud and off-list arson; and nothing.
Charges tied to nobody follow " ~ ".
"""

from harness.alignment import Aligner
from harness.cases import Case, Charge

CHINESE_NAMES = [
    "抢劫罪",
    "诈骗罪",
    "合同诈骗罪",
    "敲诈勒索罪",
    "非法拘禁罪",
    "故意伤害罪",
    "故意杀人罪",
    "寻衅滋事罪",
    "窝藏、包庇罪",
    "容留卖淫罪",
    "介绍卖淫罪",
    "非法持有枪支罪",
    "非法买卖枪支罪",
    "非法制造枪支罪",
    "走私、贩卖、运输、制造毒品罪",
]
ENGLISH_NAMES = [
    "theft",
    "robbery",
    "fraud",
    "contract fraud",
    "assault",
    "hurt",
    "criminal trespass",
]

CHINESE = Aligner([Charge(name) for name in CHINESE_NAMES])
ENGLISH = Aligner([*map(Charge, ENGLISH_NAMES), Charge("extortion", aliases=("blackmail",))])


def read(aligner, defendants, reply, facts=""):
    prediction = aligner.align(Case("1", facts, tuple(defendants)), reply)
    assert list(prediction.charges) == list(defendants)
    cells = [
        "+".join([*charges, *(f"!{charge}" for charge in prediction.off_list.get(name, ()))])
        for name, charges in prediction.charges.items()
    ]
    loose = f" ~ {'+'.join(prediction.unassigned)}" if prediction.unassigned else ""
    return " | ".join(cell or "-" for cell in cells) + loose
