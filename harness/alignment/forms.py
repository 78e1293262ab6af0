"""Read `Name: charges`, `charge: Names` and `Label: charges` lines, then the prose they leave."""

import re

from harness.alignment import prose
from harness.alignment.findings import NOBODY, Findings, Owner
from harness.alignment.layouts import SUBJECT, as_lines
from harness.alignment.lists import charge_list
from harness.alignment.outline import CHARGES, NAMES, Outline, group_size
from harness.alignment.text import TAG, WHAT, WHO
from harness.alignment.vocabulary import words

_CHARGE, _LINK = words("charge"), " ?[:=→—–-]+ ?"
_OPENER = re.compile(
    rf"[ •]?(?:(?:the |my )?(?:(?P<final>{words('final')})|(?P<verdict>{words('verdict')}))"
    rf"(?: ?:|$|(?:[是为]| is):?)|{_CHARGE}(?:如下| are)?(?: ?:|$)"
    rf"|(?P<tag>{TAG})(?:\w{{0,8}}:|•)?|(?P<summary>{words('summary')})[,:]) ?"
)
_NAME_FIRST = re.compile(
    rf"[ •]?(?P<who>{SUBJECT})(?:(?:'s |的)?{_CHARGE})?(?:{_LINK}(?:{_CHARGE}{_LINK})?"
    rf"|,(?=[{WHAT}]$)| ?\(?(?={CHARGES}(?:[),;。]| [{WHO}]|$)))"
)
_CHARGE_FIRST = re.compile(rf"•?(?P<what>{CHARGES})(?:{_LINK}| ?\()(?P<who>{NAMES})(?=$|[;,.。)])")
_REMARK = f"{words('remark_key')}|{words('aside')}"
_STRANGER_FIRST = re.compile(rf"•?(?!.*(?:{_REMARK}))\w{{2,20}}:(?= ?{CHARGES}\.?$)")
_DITTO = re.compile(rf"{words('ditto')}\W*$")
_BETWEEN = re.compile(r"[ ,;、.。)]*(?:and )?")
_SENTENCE = re.compile(r".{1,500}?(?:[。;]|\. |$)|.{500}")
_HEADING = re.compile(rf"•?(?:(?:{words('name_key')}|[{WHO}]): ?|关于)?({NAMES})(?:的行为)?(?::|$)")
_TITLE = re.compile(f"[^{WHO}{WHAT}.。]{{0,40}}")


def read_outline(outline: Outline, least: float = prose.FAINT) -> Findings:
    """Forms come first. Prose answers for those whom they leave out."""
    findings = Findings(outline.defendants.names)
    forms = _FormReader(outline, findings)
    has_prose = bool(re.search(f"[{WHO}{WHAT}]", forms.read()) and outline.mentions)
    if missing := findings.unanswered():
        guesses = prose.guess(outline, least) if has_prose else {}
        findings.is_guessed = has_prose or not (findings.given or forms.unknown)
        for owner in [*missing, NOBODY]:
            if charges := guesses.get(owner) or forms.unknown.get(owner):
                findings.give([owner], charges)
    return findings


class _FormReader:
    def __init__(self, outline: Outline, findings: Findings):
        self._outline, self._findings = outline, findings
        self._named, self._everyone = outline.defendants.named, list(outline.defendants.names)
        self.unknown: dict[Owner, list[str]] = {}  # stands as a charge would, but may be a remark
        self._heading: list[str] = []
        self._last_charges: list[str] = []
        self._last_marker = ""

    def read(self) -> str:
        """Record what the forms say, and return the text outside them."""
        outside, is_aside = [], False
        for line in as_lines(self._outline):
            if _OPENER.match(line) or _TITLE.fullmatch(line):
                is_aside = not _OPENER.match(line) and bool(re.search(words("aside"), line))
            if heading := _HEADING.match(line):
                self._heading = self._named(heading[1])
            position = 0
            while sentence := _SENTENCE.match(line, position):
                end = None if is_aside else self._read_statement(line, position)
                if end and (between := _BETWEEN.match(line, end)):
                    position = between.end()
                    continue
                outside.append(sentence[0])
                if re.search(words("revision"), sentence[0]):
                    self._findings.section += 1
                position = sentence.end()
                if self._last_marker == TAG and len(sentence[0]) > 20:
                    self._last_marker = ""  # a tag after further thought replaces the one before
        return "".join(outside)

    def _read_statement(self, line: str, start: int) -> int | None:
        """Read the statement at `start`, if there is one, and return where it ends."""
        position, is_labelled = start, False
        while opener := _OPENER.match(line, position):
            self._open(opener)
            position, is_labelled = opener.end(), not opener["summary"]
        owners: list[str] | None = None
        if lead := _NAME_FIRST.match(line, position):
            owners, position = self._owners(lead["who"]), lead.end()
        elif pair := _CHARGE_FIRST.match(line, position):
            self._give(self._named(pair["who"]), self._outline.charges(pair["what"]))
            return pair.end()
        elif is_labelled:
            owners = self._everyone if len(self._everyone) == 1 else self._heading
        elif not start and self._last_charges and (lead := _STRANGER_FIRST.match(line)):
            owners, position = [], lead.end()
        if owners is None:
            return None
        if ditto := _DITTO.match(line, position):
            others = [self._findings.given.get(name, ()) for name in self._named(ditto[0])]
            self._give(owners, list(others[0]) if others else self._last_charges)
            return len(line)
        found = charge_list(self._outline, line, position)
        if not found or (not lead and self._named(line[found.end : found.end + 9])):
            return None  # as in "Charges: theft for Liu"
        if found.is_known or (not lead and re.search(f"{TAG}|{_CHARGE}", line[start:position])):
            self._give(owners, found.charges)
            return found.end
        if not line[found.end : found.end + 9].strip(" .。"):
            self.unknown.update(dict.fromkeys(owners, found.charges))
        return None

    def _open(self, opener: re.Match[str]) -> None:
        """A verdict replaces what went before, unless it is one of a series under one marker."""
        marker = opener["verdict"] or opener["summary"] or opener["tag"]
        if opener["final"] or (marker and marker != self._last_marker):
            self._findings.section += 1
            self._last_marker = marker
        if opener["final"] or opener["summary"]:
            self._heading = []

    def _give(self, owners: list[str], charges: list[str]) -> None:
        self._findings.give(owners, charges)
        self._last_charges = charges

    def _owners(self, subject: str) -> list[str] | None:
        """None for a group that may not be everybody."""
        if re.match(NAMES, subject):
            return self._named(subject)
        size = 2 if re.match("the[ym]|[他她]们", subject) else group_size(subject)
        return self._everyone if size in (None, len(self._everyone)) else None
