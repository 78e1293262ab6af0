"""What a reply has said of each defendant. A later section prevails; one section adds up."""

from collections.abc import Collection, Sequence

from harness.cases import UNNAMED

NOBODY = None
Owner = str | None


class Findings:
    def __init__(self, defendants: Sequence[str]):
        self.defendants = defendants
        self.section = 0
        self._sections: dict[Owner, int] = {}
        self.given: dict[Owner, dict[str, None]] = {}  # empty for one who is given no charge
        self.is_guessed = False

    def give(self, owners: Sequence[Owner], charges: Collection[str]) -> None:
        for owner in owners or [UNNAMED if UNNAMED in self.defendants else NOBODY]:
            if self._sections.get(owner) != self.section:
                self._sections[owner], self.given[owner] = self.section, {}
            self.given[owner].update(dict.fromkeys(charges))

    def unanswered(self) -> list[str]:
        return [name for name in self.defendants if name not in self.given]

    def result(self) -> tuple[dict[str, list[str]], list[str]]:
        """Each defendant's charges, and those tied to nobody."""
        charges = {name: list(self.given.get(name, ())) for name in self.defendants}
        loose = list(self.given.get(NOBODY, ()))
        if len(charges) == 1 and self.unanswered():
            return dict.fromkeys(charges, loose), []
        if loose and self._sections[NOBODY] < min(self._sections.get(n, -1) for n in charges):
            return charges, []  # only discussed on the way to a full answer
        assigned = set().union(*charges.values())
        return charges, [charge for charge in loose if charge not in assigned]
