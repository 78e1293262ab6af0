"""Tie the charges in sentences, lists and tables to the defendants they are said of."""

import re
from collections.abc import Sequence

from harness.alignment import vocabulary
from harness.alignment.catalogue import Catalogue
from harness.alignment.defendants import Defendants
from harness.alignment.findings import Findings, Force
from harness.alignment.mentions import Mentions
from harness.alignment.outline import TOKEN, group_size, tidy
from harness.alignment.stance import stance
from harness.alignment.text import GUESS, STRANGER, WHAT, WHO, words

_REACH = 80
"""How many characters on either side of a mark bear on it."""

_OPENS_CLAUSE = re.compile(
    r"(?:^|[,:|(—–-]|"
    + words(
        "and but while whereas so that therefore thus hence then only however think believe find",
        "[而但故则且对] 对于 至于 因此 所以 其中 认为 认定 判决",
    )
    + ") ?$"
)
_NEW_CLAUSE = re.compile(r"(?:[,;:]|and|so|[而故]|,(?:其?行为|罪名)) ?$")
_ENDS_LINE = re.compile(r"[ :|)]*(?:\n|$)")
_IS_LABEL = re.compile(r" ?[:|=→]")
_CHARGE_FIRST = re.compile(
    r" ?(?:[:|(=→—–-]+|的(?:被告人?)?[是有为]:?|适用于|,? ?(?:被告人?|defendants?) ?:"
    r"|(?:(?:is|was) (?:[a-z]+ ){0,4}|committed |charge )?(?:for|by|against)"
    r"|applies to)"
    rf" ?(?P<who>[{WHO}])"
)
_OWN_LINE = re.compile(r" ?(?:(?:被告人?|defendants?) ?: ?)?")
_ENDS_NAMES = re.compile(rf" ?(?:$|[\n.。,;|){WHAT}]|and )")
_RESPECTIVELY = re.compile("respectively|in that order|分别|依次")
_LABEL = words("count conclusion result reason(?:ing)? explanation note", "罪 结 判 定 由 析")
_OTHER_SUBJECT = re.compile(
    rf" ?(?:(?!{vocabulary.BEFORE_ENGLISH})[a-z]+ (?:is guilty of|committed) $"
    rf"|(?!.*(?:{vocabulary.CHARGE_LABEL}|{_LABEL}))"
    rf"[^ :,]{{1,20}}(?: [^ :,]{{1,20}})? ?: ?{GUESS}?$"
    r"|(?:本案|(?:this|the) case )[^,]*$)"
)
"""A sentence about somebody unknown, or about the case as a whole."""


class ProseReader:
    """Reads an outline from left to right, keeping track of whom it is speaking of."""

    def __init__(
        self,
        catalogue: Catalogue,
        defendants: Defendants,
        findings: Findings,
        subject: Sequence[str] = (),
    ):
        self._catalogue, self._defendants, self._findings = catalogue, defendants, findings
        self._mentions = Mentions(catalogue)
        self._default = subject or findings.sole
        self._heading: Sequence[str] = ()
        self._subject = self._default
        self._in_order = False  # whether the subject's names were spelled out in an order
        self._in_columns = False
        self._lead = ""  # the words before the name just read
        self._sentence_has_subject = False
        self._embedded: Sequence[str] | None = None  # named in mid-clause, as in "knew that Liu"
        self._recent: dict[str, None] = {}  # named since the last charge: who "they" are
        self._waiting: tuple[list[str], Force] | None = None  # charges whose names follow
        self._charge_heading: list[str] = []  # charges whose names are on the lines below
        self._last_charges: list[str] = []

    def read(self, text: str) -> None:
        outline = tidy(self._mentions.outline(self._defendants.outline(text)))
        done, opens, line_start = 0, True, 0
        for token in TOKEN.finditer(outline):
            before = outline[max(done, token.start() - _REACH) : token.start()]
            after = outline[token.end() : token.end() + _REACH]
            starts_line = done == line_start
            kind = token.lastgroup
            if kind == "what":
                self._on_charges(token[0], before, after, opens, starts_line)
            elif kind == "who":
                self._on_names(token[0], before, after, starts_line)
            elif kind == "stop":
                self._sentence_has_subject, self._embedded = False, None
                if "\n" in token[0]:
                    line_start = token.end()
                    self._subject = self._heading or self._subject
            elif kind in ("final", "conclusion"):
                self._on_verdict(kind == "final", starts_line and not before.strip())
            elif kind == "same":
                self._on_same(token[0], before, after, opens)
            elif not self._on_group(token[0], kind == "rest", before):
                continue
            done, opens = token.end(), kind != "what"
            self._lead = before if kind in ("who", "group") else ""

    def _on_verdict(self, final: bool, starts_line: bool) -> None:
        self._findings.section += 1
        if starts_line and (final or not self._heading):
            self._heading, self._subject, self._charge_heading = (), self._default, []

    def _on_names(self, marks: str, before: str, after: str, starts_line: bool) -> None:
        names = self._defendants.named(marks)
        if self._waiting:
            self._give(names, *self._waiting, in_order=True, context=after)
            self._waiting = None
            return
        alone = starts_line and _ENDS_LINE.match(after)
        if alone and self._charge_heading and _OWN_LINE.fullmatch(before) and after[:1] != ":":
            self._findings.give(names, self._charge_heading, Force.LABELLED)
            return
        self._recent.update(dict.fromkeys(names))
        if self._sentence_has_subject and not _OPENS_CLAUSE.search(before[-12:]):
            first, comma, last = marks.rpartition(",")
            if not (first and comma):
                self._embedded = names
                return
            names = self._defendants.named(last)  # "helped Liu, Wang is ..."
        if alone and len(before) < 12:
            self._heading = names
        elif starts_line and _IS_LABEL.match(after):
            self._heading = ()
        self._set_subject(names, in_order=STRANGER not in marks)
        self._in_columns = "|" in marks

    def _on_group(self, phrase: str, is_rest: bool, before: str) -> bool:
        """Follow "both", "all three" or "the others". Returns whether it names a new subject."""
        if self._sentence_has_subject and not _NEW_CLAUSE.search(before):
            return False  # "Liu and Wang are both ..."
        if is_rest:
            self._set_subject(
                [n for n in self._findings.unanswered() if n not in self._recent], False
            )
            return True
        size = group_size(phrase)
        everyone = self._defendants.names
        says_all = re.search("all|every|defendants|被告|[全所各]", phrase) and size in (
            None,
            len(everyone),
        )
        for names in () if says_all else (list(self._recent), self._subject):
            if len(names) > 1 and size in (None, len(names)):
                self._set_subject(names, in_order=True)
                return True
        fits = size in (None, len(everyone)) or len(everyone) == 1
        self._set_subject(everyone if fits else (), in_order=False)
        return True

    def _on_same(self, phrase: str, before: str, after: str, opens: bool) -> None:
        """Follow "same as above" or "same as Liu", for a subject who has no charge yet."""
        others = self._defendants.named(phrase)
        charges = self._findings.said_of(others[0]) if others else self._last_charges
        owners = [name for name in self._findings.unanswered() if name in self._subject]
        force = stance(self._lead, before, after, opens).force
        if owners and charges and force:
            self._findings.give(owners, charges, force)

    def _set_subject(self, names: Sequence[str], in_order: bool) -> None:
        self._subject, self._in_order, self._in_columns = names, in_order, False
        self._sentence_has_subject, self._embedded, self._charge_heading = True, None, []

    def _on_charges(
        self, marks: str, before: str, after: str, opens: bool, starts_line: bool
    ) -> None:
        charges = self._mentions.charges(marks)
        if not self._sentence_has_subject and self._is_candidate_list(charges):
            return
        said = stance(self._lead, before, after, opens)
        owners, force = self._subject, said.force
        if self._embedded is not None and not re.search("[,;:|]|and |so |并", before):
            owners, force = self._embedded, force and Force.MENTIONED
        elif opens and not self._sentence_has_subject and not self._heading:
            owners = () if _OTHER_SUBJECT.match(before) else owners
        self._embedded, self._recent = None, {}
        link = None if self._sentence_has_subject else _CHARGE_FIRST.match(after)
        if force is None:
            if said.denied and not link:
                self._findings.withdraw(owners, charges)
        elif link and (not self._heading or _ENDS_NAMES.match(after, link.end())):
            self._waiting = charges, max(force, Force.ASSERTED)
        else:
            if said.instead and not opens:
                self._findings.withdraw(owners, self._last_charges)
            self._last_charges = charges
            if not owners and starts_line and _ENDS_LINE.match(after):
                self._charge_heading = charges
            self._give(owners, charges, force, self._in_order, before + after[:20], said.also)

    def _give(
        self,
        owners: Sequence[str],
        charges: list[str],
        force: Force,
        in_order: bool,
        context: str,
        also: bool = False,
    ) -> None:
        paired = self._in_columns or _RESPECTIVELY.search(context)
        if not (paired and len(owners) > 1 and len(charges) > 1):
            self._findings.give(owners, charges, force, also)
        elif in_order and len(owners) == len(charges):
            for owner, charge in zip(owners, charges, strict=True):
                self._findings.give([owner], [charge], force)
        else:
            self._findings.give((), charges, force)

    def _is_candidate_list(self, charges: list[str]) -> bool:
        listed = self._catalogue.names
        return len(charges) >= len(listed) > 4 and listed.issubset(charges)
