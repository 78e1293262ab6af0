"""Cut an outline into runs of names, runs of charges, sentence ends and signposts."""

import re

from harness.alignment.text import GUESS, WHAT, WHO, words

FINAL = words(
    """final_(?:answer|verdict|charges?|judge?ment|decision) in_(?:conclusion|summary) to_sum_up
    correction corrected_answer on_(?:reflection|second_thought) assistantfinal""",
    "最终(?:的)?(?:答案|结论|罪名|判决|结果|认定) 综上(?:所述)? 总结 更正",
)
_CONCLUSION = words(
    "(?:answer|conclusion|verdict|summary)(?=_?[:\\n]|_is) actually",
    "(?:答案|结论|判决结果)(?=[:是为\\n]) 本院认为 判决如下 [择从]一重",
)
_COUNTS = {"both": 2, "two": 2, "pair": 2, "three": 3, "four": 4, "five": 5, "两": 2, "双": 2}
_COUNTS |= {numeral: count for count, numeral in enumerate("二三四五六七八九", start=2)}
_COUNTS |= {str(count): count for count in range(2, 10)}
_COUNT = re.compile("|".join(_COUNTS))
_SOME = r"(?:two|three|four|five|\d)"
_GROUP = words(
    f"""(?:all|both|each|every)(?:_of)?(?:_the)?(?:_{_SOME})?_(?:defendants?|accused|men|women|them)
    the_(?:{_SOME}_)?defendants(?!_?:) the_(?:two|three|pair)(?=_(?:are|were|should|committed))
    (?:both|all|each)(?:_{_SOME})?(?=_?:|_(?:are|is|were|should|have|committed|guilty|face))
    everyone they""",
    """[两二三四五六七八九2-9][名位个]?被告人? (?:各|所有|全部|全体|上述)[名位的]?被告人? 被告人们
    [两二三四五六七八九]人 他们 双方(?=均|都) [均都皆](?=已?构成|犯|应|为|是|涉嫌|以)""",
)
_REST = words(
    "the_(?:others|rest) (?:the|all)_(?:other|remaining)_(?:defendants?|two|three) everyone_else",
    "(?:其余|其他)的?[两二三四]?[名位个]?被告人? 其余[两二三四]?人",
)
_SAME = words(
    f"""(?:the_)?same(?:_(?:charges?|offences?|crimes?))?_as_(?:above|[{WHO}])
    the_same_(?:charges?|offences?|crimes?) (?:the_)?same(?=_?(?:$|[\\n.;|])) ditto""",
    f"同上(?!述) [与和同][{WHO}](?:的?罪名)?(?:相同|一致|一样) (?<=构成)(?:[该此]罪|相同的?罪名?)",
)
_AND = words("and or as_well_as (?:together|along)_with plus", "以及 或者 伙同 [和与及或]")
_PREDICATE = words("is was does requires would involves", "不 成立 是 的 要求 指")
_NAMES = rf"[{WHO}](?: ?(?:[,、/&|] ?)?(?:{_AND} ?)?[{WHO}])*+"
_CHARGES = (
    rf"[{WHAT}](?: ?(?:"
    rf"(?:[、/&+|] ?)?(?:{_AND} ?)?[{WHAT}]"
    rf"|[,;] ?(?:{_AND} ?)?(?:\d{{1,2}}[.、)] ?)?[{WHAT}](?! ?{_PREDICATE})"
    rf"|\((?:{_AND} ?)?[{WHAT}]\)"
    rf"|\n[{WHAT}](?= ?(?:\n|$))"
    "))*+"
)
TOKEN = re.compile(
    rf"(?P<who>{_NAMES})|(?P<what>{_CHARGES})"
    r"|(?P<stop>(?:[\n。;!?]|(?<!e\.g)(?<!\be)\.(?!\d))[\n ]*)"
    rf"|(?P<final>{FINAL})|(?P<conclusion>{_CONCLUSION})|(?P<rest>{_REST})|(?P<group>{_GROUP})"
    rf"|(?P<same>{_SAME})"
)

_REMARK = re.compile(rf" ?\((?!no|n/a|不|否)[^()\n{WHO}{WHAT}]{{0,60}}\)")
_LIST_BELOW = re.compile(rf":[ \n]+(?=[{WHAT}{GUESS}] ?(?:[\n,、;。.]|$))")


def tidy(outline: str) -> str:
    """Drop remarks in brackets, and bring a list up to the line that introduces it."""
    return _LIST_BELOW.sub(":", _REMARK.sub("", outline))


def group_size(phrase: str) -> int | None:
    """How many people "both defendants" or the like stands for, if it says."""
    count = _COUNT.search(phrase)
    return _COUNTS[count[0]] if count else None
