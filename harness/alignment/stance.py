"""Whether the words around a charge give it, weigh it or deny it."""

import re
from dataclasses import dataclass

from harness.alignment.findings import Force
from harness.alignment.text import GUESS, WHAT, WHO, words

_CLAUSE_BREAK = re.compile(
    ".*(?:[,;(]|"
    + words(
        "and but so because since therefore thus hence which making",
        "而是 而应 但是? 因此 所以 故(?!意) 只 仅",
    )
    + ")",
    re.S,
)
_DENIAL = re.compile(
    words(
        """not(?!_only) cannot [a-z]{2,6}n't never neither nor no(?=_?$) acquitted cleared innocent
        no_(?:evidence|basis|grounds?|proof) insufficient rules?_out ruled_out reject(?:ed|s)?
        excluded? dismiss(?:ed)? short_of""",
        """[不未没无]有?(?:能|应该?|应当|宜|再|另|单独|足以|法|予)*(?:构成|成立|属于?|符合|认定|是|以|定|按|犯|算|涉|适用)
        [而并]?非$ 排除 难以认定 [无没]有?证据 不足以""",
    )
)
_ASIDE = re.compile(
    words(
        """than instead_of unlike opposed_to versus vs between distinguish(?:ed)? differs? whether
        e\\.g example such_as previous(?:ly)? prior victims?_of proceeds_of
        candidates? options choose_from (?:knew|knowing|aware)_(?:of|about)""",
        "是否 能否 [例比]如 示例 曾经?[因犯被] 因涉嫌 前科 [区有]别于 不同于 候选 可选 备选",
    )
)
_COMPLEMENT = re.compile(" (?:to commit|of|by|through) ")  # "conspiracy to commit fraud"
_REFERENCE = re.compile(words("the his her their that this") + " $")
_DENIED_AFTER = re.compile(
    r" ?[:(|,—–-]? ?(?:的?(?:指控|罪名|构成要件|证据))?(?:charge )?(?:"
    + words(
        """(?:is|are|was|does|do|would|can|has)(?:_not|n't|not)
        is_(?:ruled_out|excluded|inapplicable)
        not_(?:applicable|established|proven|made_out|present|met|supported) n/a
        (?:no|false|rejected)(?=_?(?:$|[,.;|)\\n(—–-]))""",
        f"""并?不(?:能|予)?(?:成立|适用|构成|符合|当|妥|足)(?![{WHAT}]) 否(?![则认]) [✗❌]
        已?被.{{0,8}}吸收 的可能性(?:不大|[较很]?[小低])""",
    )
    + ")"
)
_ASIDE_AFTER = re.compile(
    r" ?(?:吗|\?(?! ?(?:yes|是))|"
    + words("requires? means is_defined", "是指 指的是 的区别 不同 相比")
    + ")"
)
_HEDGE = re.compile(
    words(
        """may might could possibl[ey] perhaps maybe potential(?:ly)? arguably seems? if
        consider(?:ed)? at_first initially resembles? alternatives? alleg(?:es|ed)
        argue[sd]? claim(?:s|ed)""",
        "可能 或许 也许 似乎 看似 表面 疑似 如果 若 考虑 初步 指控 辩称 辩护 因犯 虽",
    )
)
_ASSERTION = re.compile(
    words(
        """guilty charged? charges convict(?:ed|ion)? liable responsible commit(?:s|ted)?
        constitut(?:es?|ing) amount(?:s|ing|ed)?_to faces? gets? (?:crime|offence)s?_of
        (?:is|are|was|be|of|with|as)(?=_?:?_?$)""",
        "构成 犯(?!罪) 成立 认定 涉嫌 符合 属于 判 罪名 [以为是系按定]:?$",
    )
)
_ASSERTED_AFTER = re.compile(" ?(?::|" + words("applies", "罪?名?成立 论处 定罪") + ")")
_ADDITION = re.compile(words("also additionally addition as_well", "同时 还 另 亦 又 也 此外"))
_REPLACEMENT = re.compile("转化为|但.*应|but .*(?:instead|correct|proper)")
_NEXT_ITEM = re.compile("(?:,|,? and) (?:[a-z]+ ){0,2}")
_ALTERNATIVE = re.compile(words("or alternatively", "或(?!许)"))
_LABEL_BEFORE = re.compile(r"(?:^|[:|=→—–-])[ (]*$")
_LABEL_AFTER = re.compile(rf" ?(?:$|[\n.。,;!|()—–{WHO}-]|{words('because since as for under')})")


@dataclass(frozen=True, slots=True)
class Stance:
    force: Force | None
    """None where the charge is denied, or is only an aside."""
    denied: bool = False
    also: bool = False
    """Whether it adds to the charges before it."""
    instead: bool = False
    """Whether it takes the place of the charges before it in the sentence."""


def stance(lead: str, before: str, after: str, opens: bool) -> Stance:
    """Judge a run of charges by the outline since the last mark or sentence end, and what follows.

    `opens` says that `before` starts a sentence or follows a defendant's name. In the second case
    `lead` holds the words before the name, such as "there is no evidence that".
    """
    clause = _CLAUSE_BREAK.sub("", lead.rpartition(":")[2] + before, count=1)
    describes_last = not opens and _COMPLEMENT.fullmatch(before)
    if describes_last or _ASIDE.search(clause) or _ASIDE_AFTER.match(after):
        return Stance(None)
    if _DENIAL.search(clause) or _DENIED_AFTER.match(after):
        return Stance(None, denied=True)
    if _ALTERNATIVE.search(clause) and not opens:
        return Stance(Force.MENTIONED, also=True)  # two tries at one answer are two answers
    if _HEDGE.search(clause) or GUESS in clause:
        return Stance(Force.MENTIONED)
    labelled = _LABEL_BEFORE.search(before) if opens or ":" in before or "|" in before else None
    if labelled and _LABEL_AFTER.match(after):
        return Stance(Force.LABELLED)
    also = bool(_ADDITION.search(before))
    if _ASSERTION.search(clause) or (labelled and _ASSERTED_AFTER.match(after)):
        return Stance(
            Force.ASSERTED, also=also, instead=not also and bool(_REPLACEMENT.search(before))
        )
    if _REFERENCE.search(clause):
        return Stance(None)
    return Stance(Force.MENTIONED, also=not opens and (also or bool(_NEXT_ITEM.fullmatch(before))))
