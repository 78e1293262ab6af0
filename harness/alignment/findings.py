"""What a reply has said of each defendant so far, and which statement prevails."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from harness.alignment.mentions import NO_CHARGE
from harness.cases import UNNAMED


class Force(IntEnum):
    MENTIONED = 0
    """As in "Liu may have committed theft"."""
    ASSERTED = 1
    """As in "Liu is guilty of theft"."""
    LABELLED = 2
    """As in "Liu: theft"."""


Rank = tuple[bool, int, Force]
_UNSAID: Rank = (False, -1, Force.MENTIONED)
NOBODY = None


class Findings:
    """A later section prevails, then the greater force. Statements of equal rank add up."""

    def __init__(self, defendants: Sequence[str]):
        self.defendants = defendants
        self.sole = defendants if len(defendants) == 1 else ()
        self._nobody = UNNAMED if UNNAMED in defendants else NOBODY
        self.section = 0
        """Goes up at each "final answer" or the like."""
        self._ranks: dict[str | None, Rank] = {}
        self._charges: dict[str | None, dict[str, None]] = {}

    def give(
        self, owners: Sequence[str], charges: Iterable[str], force: Force, also: bool = False
    ) -> None:
        """Record a statement. With `also`, it adds to what stands, whatever their ranks."""
        rank = (force > Force.MENTIONED, self.section, force)
        given = dict.fromkeys(charges)
        for owner in owners or (self._nobody,):
            standing = self._ranks.get(owner, _UNSAID)
            if rank == standing or (also and standing[0]):
                self._charges[owner].update(given)
            elif rank > standing:
                self._ranks[owner], self._charges[owner] = rank, dict(given)

    def withdraw(self, owners: Sequence[str], charges: Sequence[str]) -> None:
        """Take back charges that the reply goes on to deny. A remark cannot undo a label."""
        for owner in owners or (self._nobody,):
            if _UNSAID < self._ranks.get(owner, _UNSAID) < (True, self.section, Force.LABELLED):
                for charge in charges:
                    self._charges[owner].pop(charge, None)
                if not self._charges[owner]:
                    del self._ranks[owner], self._charges[owner]

    @property
    def has_anything(self) -> bool:
        return bool(self._ranks)

    @property
    def is_firm(self) -> bool:
        """Whether anything was more than mentioned."""
        return any(firm for firm, _, _ in self._ranks.values())

    @property
    def is_labelled(self) -> bool:
        """Whether everything that stands was given as a label."""
        return {force for _, _, force in self._ranks.values()} == {Force.LABELLED}

    def unanswered(self) -> list[str]:
        return [name for name in self.defendants if not self._ranks.get(name, _UNSAID)[0]]

    def result(self) -> tuple[dict[str, list[str]], list[str]]:
        """Each defendant's charges, and those tied to nobody."""
        charges = {name: self.said_of(name) for name in self.defendants}
        loose = self.said_of(NOBODY)
        if self.sole and self.sole[0] not in self._ranks:
            return {self.sole[0]: loose}, []
        if loose and self._ranks[NOBODY] < min(self._ranks.get(name, _UNSAID) for name in charges):
            return charges, []  # only discussed on the way to a full answer
        assigned = {charge for given in charges.values() for charge in given}
        return charges, [charge for charge in loose if charge not in assigned]

    def said_of(self, owner: str | None) -> list[str]:
        return [charge for charge in self._charges.get(owner, ()) if charge != NO_CHARGE]
