"""The words that tell where a charge's name starts and ends. All are in lower case."""

from harness.alignment.text import HAN, words

_COMMON_OFFENCES = (
    "abduction|abetment|affray|arson|assault|battery|bigamy|blackmail|breach of trust|"
    "breaking and entering|bribery|burglary|carjacking|cheating|coercion|conspiracy|corruption|"
    "counterfeiting|criminal damage|dacoity|defamation|dowry death|embezzlement|extortion|forgery|"
    "fraud|grievous bodily harm|harassment|homicide|intimidation|kidnapping|larceny|manslaughter|"
    "misappropriation|money laundering|murder|obstruction of justice|perjury|racketeering|rape|"
    "rioting|robbery|sedition|shoplifting|smuggling|stalking|tax evasion|theft|trafficking|"
    "treason|trespass|trespassing|vandalism|wrongful confinement|wrongful restraint"
)
COMMON_OFFENCES = _COMMON_OFFENCES.split("|")
"""English has no suffix like 罪, so running text shows an off-list charge only by its name."""

# A stage, a role or a circumstance leaves the charge what it is.
QUALIFIER_BEFORE = "attempted |attempt to (?:commit )?|入室|入户|多次|共同|持[刀械枪]"
_STAGE = "未遂|既遂|预备|中止|[共主从]犯|attempt(?:ed)?"
QUALIFIER_AFTER = rf" ?\((?:犯罪)?(?:{_STAGE})\)|{_STAGE}|致[{HAN}]{{0,3}}?(?:死亡?|伤|残)"

FUNCTION_WORDS = """
    a an the this that these those his her its their any no not none neither nor both either each
    all he she it they we i you him them who which what whom whose there here
    and or but so as if than then because since while whereas although though when where whether
    of for with to in on at by from under against into about after before during without between
    through via versus vs plus over per upon given based due unlike like instead rather despite
    is are was were be been being has have had do does did will would shall should can cannot could
    may might must also only just too however therefore thus hence yes
    [a-z]{2,12}ly [a-z]{2,6}n't [a-z]{1,6}'(?:s|d|re|ll)
"""
_VERBS = """
    commits? committing caus(?:es?|ing) resembles?
    constitutes? constituting faces? facing gets? got receives? deserves?
    involves? involving including includes? indicates? suggests? supports? warrants? fits? applies
    apply requires? means? makes? becomes? seems? appears? says? choose pick select think consider
    perhaps maybe possible potential probable guilty charges? offences? crimes? answer verdict
    (?!armed|aggravated|organi[sz]ed)[a-z]{2,12}ed
"""
BEFORE_ENGLISH = words(FUNCTION_WORDS + _VERBS)
"""Any other word before a name belongs to it, as in "wire fraud"."""
AFTER_ENGLISH = words(FUNCTION_WORDS + _VERBS + " counts? conviction case alone best")
OBJECT_ENGLISH = words("a an the his her their him them")
"""After these the name was a verb: "hurt the clerk"."""

BEFORE_CHINESE = words(
    "",
    """构成了? 触?(?<!侵)犯(?!罪)[有了下]? 涉嫌 涉及到?了? 成立 属于? 符合
    认定 判[处定决]? 指控 排除 适用 考虑
    包括 存在 罪名 答案 按照? 以及
    [以为是系即按定和与及或且而但并非如罪某] 或者 [区有]别于 不同于
    [对关由]于 被告人?""",
)
"""Any other character before a name belongs to it, as in 信用卡诈骗罪."""
BEFORE_SUFFIXED = words("", "实施了? 参与了? 规定的 [的了因被对从还也均都应该之比] 具有")
"""Narrative words, after which only a name with 罪 is a charge."""
AFTER_CHINESE = words("", "[和与及或等] 以及 论处 定罪 追究 的[共主从]犯")

NAME_SUFFIX = (
    "(?<![犯有无认定数此该本两二重轻一何么论治判之余漏新悔伏的他前后个种项各同别类等成入免得])"
    "(?<!前款)罪(?![名行犯证责状过恶])"
)
"""罪 as the end of a name, and not in 犯罪, 罪名 and the like."""

CHARGE_LABEL = words("charges? offences? crimes? answer verdict", "罪名 答案 罪行 定罪")
NO_CHARGE = words(
    "not_guilty(?!_of) innocent(?!_of) acquitted(?!_of) no_(?:charges?|crime|offence)(?!_of)",
    "无罪 不构成(?:任何)?犯罪",
)
NOT_A_NAME = words(
    FUNCTION_WORDS.replace(" of ", " ")
    + """charges? names? unknown unclear null n/a etc guilty principal accomplice accessory attempt
    attempted counts? sections? articles? years? months? reason(?:ing)? explanation respectively
    acting alone same""",
    r"""[主从共累初]犯 未遂 既遂 自首 立功 处罚 并罚 判处 徒刑 拘役 罚金 缓刑 刑法 理由 罪名
    被告 根据 构成 行为 情节 ^[无等其该均应因] 无法 未知
    不[详明确] 什么 如下 以下 同上 [是了] \d ×""",
)
"""Words that show a short phrase to be a remark, and not an unknown charge."""
