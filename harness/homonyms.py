"""Words that are spelt like a defendant's name: "A man", "Exhibit B", "3 May"."""

import re
from itertools import takewhile

_REACH = 60
"""How many characters on either side are read."""

_MONTHS = {"January", "March", "April", "May", "June", "July", "August"}
_DAY_BEFORE = re.compile(r"\b\d{1,2}(st|nd|rd|th)?( of)? \Z")
_NUMBER_AFTER = re.compile(r" \d")

_LABEL_BEFORE = re.compile(
    r"(\b(annex|annexure|appendix|block|building|category|class|exhibit|flat|gate|grade|plan|room|"
    r"schedule|section|sector|type|unit|vitamin|ward|wing) |\d-|\b[a-z]\.)\Z",
    re.IGNORECASE,
)
_LABEL_AFTER = re.compile(r"-\d|\.[A-Za-z]\.|[区栋幢座型级类]")

_SENTENCE_START = re.compile(r"""(\A|[.!?:\n]["”’')]*|(?<!\w)["“‘'(])\s*\Z""")
_WORDS = re.compile(r"(?: +[\w$£€₹][\w'’-]*)+")
_GRAMMAR = re.compile(
    r"a|an|the|and|or|but|nor|who|whom|whose|that|this|these|those|then|there|thereafter|also|not|"
    r"never|too|himself|herself|him|her|his|it|its|them|their|some|several|to|of|in|into|on|at|by|"
    r"for|from|with|without|as|when|while|because|before|through|towards|under|up|down|near"
)
_IRREGULAR_VERB = re.compile(
    r"is|was|were|has|had|does|did|(is|was|has|had|does|did|could|would)n['’]t|can|could|will|"
    r"would|shall|should|may|might|must|beat|became|began|bit|blew|bought|bound|broke|brought|"
    r"built|burnt|came|caught|chose|cut|dealt|drank|drew|drove|dug|fell|felt|flew|flung|forgot|"
    r"fought|found|gave|got|grew|heard|held|hid|hit|hung|hurt|kept|knew|laid|lay|left|lent|let|lit|"
    r"lost|made|meant|met|paid|put|ran|rang|read|rode|said|sat|saw|sent|set|shook|shot|shut|slept|"
    r"slit|sold|sought|spat|spent|split|spoke|stole|stood|struck|stuck|swore|swung|taught|thought|"
    r"threw|told|took|tore|went|withdrew|woke|won|wore|wrote"
)
_ADVERB = re.compile(r"[a-z]+ly|later|first|now|soon|still")
_PAST = re.compile(r"[a-z]*[a-df-z]ed|agreed|freed")
_PRESENT = re.compile(r"(?!series)[a-z]+[a-hj-rtv-z]s")
_NEEDS_AN = re.compile(r"[aio](?!ne\b|nce\b)|e(?![uw])")


def is_homonym(facts: str, start: int, end: int) -> bool:
    """Whether `facts[start:end]`, though spelt like a name, is something else there."""
    word = facts[start:end]
    is_letter = len(word) == 1 and word.isascii()
    if not is_letter and word not in _MONTHS:
        return False
    before, after = facts[max(start - _REACH, 0) : start], facts[end : end + _REACH]
    if not is_letter:
        return bool(_DAY_BEFORE.search(before) or _NUMBER_AFTER.match(after))
    if _LABEL_BEFORE.search(before) or _LABEL_AFTER.match(after):
        return True
    may_be_article = word == "a" or (word == "A" and _SENTENCE_START.search(before))
    following = _WORDS.match(after)
    return bool(may_be_article and following and _is_noun_phrase(following[0].split()))


def _is_noun_phrase(words: list[str]) -> bool:
    """True of "masked man entered", and not of "demanded money" or "and B left"."""
    if not words[0][0].isascii() or _NEEDS_AN.match(words[0]):
        return words[0][0] in "£€₹"
    phrase = list(takewhile(lambda word: not _GRAMMAR.fullmatch(word), words))
    if len(phrase) > 1 and _ADVERB.fullmatch(phrase[0]):
        phrase = phrase[1:]
    if not phrase or _IRREGULAR_VERB.fullmatch(phrase[0]):
        return False
    if _PAST.fullmatch(phrase[0]) or _PRESENT.fullmatch(phrase[0]):
        # If the sentence's verb is still to come, this word only described the noun.
        verb_follows = any(_IRREGULAR_VERB.fullmatch(w) or _PAST.fullmatch(w) for w in phrase[2:])
        return verb_follows and phrase[1].islower()
    return True
