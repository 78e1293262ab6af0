import pytest

from harness.alignment import Aligner
from harness.cases import Charge
from harness.datasets import load_dataset
from harness.datasets.charges import read_charges
from harness.datasets.named import NAMED
from tests.alignment.tables import CHINESE, ENGLISH, read


@pytest.mark.parametrize(
    ("aligner", "typed", "meant"),
    [
        (CHINESE, "诈骗", "诈骗罪"),
        (CHINESE, " 【合同诈骗罪】 ", "合同诈骗罪"),
        (CHINESE, "抢劫罪（未遂）", "抢劫罪"),
        (CHINESE, "窝藏包庇罪", "窝藏、包庇罪"),
        (CHINESE, "制造、贩卖毒品", "走私、贩卖、运输、制造毒品罪"),
        (CHINESE, "非法持有、私藏枪支、弹药罪", "非法持有枪支罪"),
        (CHINESE, "走私", None),
        (CHINESE, "信用卡诈骗罪", None),
        (CHINESE, "容留、介绍卖淫罪", None),
        (CHINESE, "盗窃、非法拘禁罪", None),
        (CHINESE, "", None),
        (ENGLISH, "ＴＨＥＦＴ", "theft"),
        (ENGLISH, "the crime of Contract-Fraud.", "contract fraud"),
        (ENGLISH, "attempted blackmail", "extortion"),
        (ENGLISH, "wire fraud", None),
        (ENGLISH, "theft, fraud", None),
        (ENGLISH, "not theft", None),
    ],
)
def test_resolve(aligner, typed, meant):
    assert aligner.resolve(typed) == meant


def test_a_shared_alias_fits_neither_and_a_name_outranks_an_alias():
    aligner = Aligner(
        [Charge("theft", aliases=("taking", "looting")), Charge("looting", aliases=("taking",))]
    )
    assert aligner.resolve("taking") is None
    assert aligner.resolve("Looting") == "looting"


def test_an_unfamiliar_compound_name_has_its_choices_inferred():
    aligner = Aligner([Charge("伪造、变造股票、债券罪")])
    assert aligner.resolve("变造股票罪") == "伪造、变造股票、债券罪"
    assert aligner.resolve("变造罪") is None


@pytest.mark.parametrize(
    "name",
    ["s. 302", "DUI (first offense)", "breaking and entering", "driver's fault", "C+", "7", "赌"],
)
def test_a_charge_may_have_any_name(name):
    aligner = Aligner([Charge(name), Charge("theft")])
    assert read(aligner, ["Li", "Bo"], f"Li: {name}\nBo: theft") == f"{name} | theft"


@pytest.mark.parametrize(
    ("dataset", "typed", "meant"),
    [
        ("aci", "Rape", "sexual offence"),
        ("aci", "bigamy", "marriage offence"),
        ("aci", "waging war", "offence against state"),
        ("aci", "offences against the State", "offence against state"),
        ("aci", "dowry death", None),
        ("lawbench", "强制猥亵罪", "强制猥亵、侮辱妇女"),
        ("lawbench", "侵犯公民个人信息罪", "非法获取公民个人信息"),
        ("lawbench", "买卖身份证件罪", "伪造、变造居民身份证"),
        (
            "lawbench",
            "虚开用于抵扣税款发票罪",
            "虚开增值税专用发票、用于骗取出口退税、抵扣税款发票",
        ),
        # LawBench lists these offences under two overlapping names.
        ("lawbench", "容留卖淫罪", "引诱、容留、介绍卖淫"),
        ("lawbench", "盗窃枪支罪", "盗窃、抢夺枪支、弹药、爆炸物、危险物质"),
        ("lawbench", "组织、容留卖淫罪", "组织、强迫、引诱、容留、介绍卖淫"),
    ],
)
def test_names_in_the_named_datasets(real_data, dataset, typed, meant):
    assert Aligner(load_dataset(dataset).charges).resolve(typed) == meant


@pytest.mark.parametrize("name", ["aci", "lawbench"])
def test_every_packaged_alias_means_its_charge(real_data, name):
    aligner = Aligner(load_dataset(name).charges)
    for charge in read_charges(NAMED[name].aliases):
        assert {aligner.resolve(alias) for alias in charge.aliases} == {charge.name}
