"""Join model-written sentences into replies whose meaning is known."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from aligner_training.replies import FOLDER, Reply, candidates
from harness.cases import UNNAMED


@dataclass(frozen=True)
class Language:
    code: str
    space: str
    conjunction: str
    names: tuple[str, ...]
    one: tuple[str, ...]
    """What stands for one defendant who has been named."""
    groups: dict[int, tuple[str, ...]]
    off_list: tuple[str, ...]


CHINESE = Language(
    "zh",
    "",
    "、",
    ("周某", "吴某", "孙某", "郑某"),
    ("", "", "", "其", "他"),
    {
        2: ("二人", "两名被告人", "二被告人", "二人均", "两人都", "各被告人"),
        3: ("三人", "三名被告人", "三被告人均", "三人共同"),
        4: ("四人", "四名被告人均", "上述被告人"),
    },
    ("盗窃罪", "抢夺罪", "保险诈骗罪", "妨害公务罪", "帮助信息网络犯罪活动罪", "故意毁坏财物罪"),
)
ENGLISH = Language(
    "en",
    " ",
    " and ",
    ("Ferris", "Nadal", "Oduya", "Kaplan"),
    ("he", "she"),
    {
        2: ("both", "both defendants", "they", "the two men", "each of them"),
        3: ("all three", "the three defendants", "they", "each of the three"),
        4: ("all four", "the defendants", "they"),
    },
    ("burglary", "manslaughter", "dowry death", "wrongful confinement", "bribery", "battery"),
)
_KINDS = [(CHINESE, "mud", True)] * 9 + [(ENGLISH, "demo", True)] * 5
_KINDS += [(CHINESE, "mud", False)] * 2 + [(ENGLISH, "aci", False)] * 5


def composed(count: int, seed: int = 0) -> Iterator[Reply]:
    chance = random.Random(seed)
    sentences = {language.code: _sentences(language) for language in (CHINESE, ENGLISH)}
    for _ in range(count):
        language, charges, is_named = chance.choice(_KINDS)
        writer = _Writer(chance, language, sentences[language.code], charges, is_named)
        yield Reply(charges, writer.write(), writer.meant)


def _sentences(language: Language) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = defaultdict(list)
    title = ""
    for line in (FOLDER / f"sentences.{language.code}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            title = line.strip("[]")
        elif line and title:
            sections[title].append(line.replace("\\n", "\n"))
    return sections


class _Writer:
    def __init__(
        self,
        chance: random.Random,
        language: Language,
        sentences: dict[str, list[str]],
        charges: str,
        is_named: bool,
    ):
        self._chance, self._language, self._sentences = chance, language, sentences
        listed = [charge.name for charge in candidates(charges)]
        self._unused = chance.sample(listed, len(listed))
        count = chance.choice((1, 2, 2, 2, 2, 3, 3, 3, 4))
        names = chance.sample(language.names, count) if is_named else [UNNAMED]
        self.meant: dict[str, list[str]] = {name: [] for name in names}
        self._has_bold = self._happens(0.25)

    def write(self) -> str:
        names = self._chance.sample(list(self.meant), len(self.meant))
        if self._happens(0.08):  # the facts, retold with no verdict
            return self._language.space.join(self._say("narrative", [n], False) for n in names)
        parties = []
        while names:
            size = len(names) if self._happens(0.25) else self._chance.choice((1, 1, 1, 2))
            parties.append(names[:size])
            names = names[size:]
        for party in parties:
            counts = (1, 1, 2, 2, 3) if party == [UNNAMED] else (1,) * 8 + (2,)
            count = min(self._chance.choice(counts), len(self._unused) - len(parties) - 1)
            charges = [self._unused.pop() for _ in range(max(count, 1))]
            if party != [UNNAMED] and self._happens(0.05):
                charges[0] = self._chance.choice(self._language.off_list)
            self.meant |= {name: list(charges) for name in party}
        has_headings = len(parties) > 1 and self._happens(0.2)
        parts = [self._paragraph(party, has_headings) for party in parties]
        if self._happens(0.2) and len(self.meant) > 1 and self._unused[1:]:
            parts.append(self._episode())
        elif self._happens(0.2):
            parts.append(self._summary(parties))
        elif self._happens(0.3):
            parts.insert(
                self._chance.choice((0, len(parts))), self._say("aside", parties[-1], False)
            )
        breaks = ("\n\n", "\n") if has_headings else ("\n\n", "\n- ", *[self._language.space] * 2)
        return self._chance.choice(breaks).join(parts)

    def _paragraph(self, party: list[str], has_heading: bool) -> str:
        first, *others = self.meant[party[0]]
        if party == [UNNAMED] and "list" in self._sentences and self._happens(0.25):
            return self._list(party)
        said = []
        if len(party) == 2 and not others and self._happens(0.3):
            if self._happens(0.5):
                said = [self._say("together", party[:1], False, first, party[1])]
            else:
                said = [self._say("verdict", party[:1], False, first)]
                said.append(self._say("joiner", party[1:], False, first, party[0]))
        elif len(party) == len(self.meant) > 1 and not others and self._happens(0.15):
            said = [self._say("whole case", party, False, first)]
        elif len(party) > 1 and not others and not has_heading and self._happens(0.45):
            return self._one_by_one(party)
        else:
            is_known = has_heading or party == [UNNAMED]
            if self._happens(0.3 if is_known else 0.75):
                said.append(self._say("story", party, False))
                is_known = True
                if self._happens(0.3):
                    said.append(self._say("continuation", party, True))
            if self._happens(0.1):
                said.append(self._say("narrative", party, is_known))
            if self._happens(0.35):
                said.append(self._say("aside", party, is_known))
            said.append(self._say("verdict", party, is_known, first))
            if len(said) > 1 and said[0].endswith("。") and self._happens(0.5):
                said[-2] = said[-2][:-1] + "，"
            for charge in others:
                kind = self._chance.choice(("addition", "addition", "verdict"))
                said.append(
                    self._say(kind if party == [UNNAMED] else "addition", party, True, charge)
                )
        if self._happens(0.4):
            said.append(self._say("aside", party, True))
        heading = self._say("heading", party, False) + "\n" if has_heading else ""
        return heading + self._language.space.join(said)

    def _episode(self) -> str:
        """A further offence by some of them, as in an exam's answer."""
        party = self._chance.sample(list(self.meant), self._chance.choice((1, 1, 2)))
        charge = self._unused.pop()
        for name in party:
            self.meant[name] = [*self.meant[name], charge]
        said = [self._say("story", party, False), self._say("verdict", party, True, charge)]
        if others := [name for name in self.meant if name not in party]:
            said.append(self._say("cleared", others[:1], False, charge, party[0]))
        return self._language.space.join(said[: self._chance.choice((2, 3))])

    def _one_by_one(self, party: list[str]) -> str:
        """What each of them did, and one verdict on them all, before or after."""
        layout = self._chance.choice(("{1}", "{1}", "\n- {1}\n", "\n{0}\n{1}\n"))
        said = [
            layout.format(self._say("heading", [name], False), self._say("story", [name], False))
            for name in party
        ]
        if self._happens(0.5):
            said.append(self._say("aside", party, True))
        is_first = self._happens(0.25)
        may_point_back = len(party) == len(self.meant) or not (is_first or len(said) > len(party))
        kind = "joint" if may_point_back and self._happens(0.5) else "verdict"
        verdict = self._say(kind, party, False, self.meant[party[0]][0])
        return self._language.space.join([verdict, *said] if is_first else [*said, verdict])

    def _list(self, party: list[str]) -> str:
        bullet = self._chance.choice(("- ", "1. "))
        lines = [self._say("list", party, True)]
        lines += [
            bullet + self._say("item", party, True, charge) for charge in self.meant[party[0]]
        ]
        if self._happens(0.2):
            lines += ["", self._say("rejected list", party, True)]
            lines += [bullet + self._say("item", party, True, c) for c in self._unused[:2]]
        elif self._happens(0.25):
            lines.append(bullet + self._say("rejected item", party, True))
        return "\n".join(lines)

    def _summary(self, parties: list[list[str]]) -> str:
        verdicts = [
            self._say("summed", party, False, self._language.conjunction.join(self.meant[party[0]]))
            for party in parties
        ]
        opening = self._chance.choice(self._sentences["summary"]) + self._language.space
        return opening + self._chance.choice((", ", "; ")).join(verdicts) + "."

    def _say(
        self, kind: str, party: list[str], is_known: bool, charge: str = "", other: str = ""
    ) -> str:
        """One sentence. Unless it `is_known` who is spoken of, a verdict names them."""
        language, pick = self._language, self._chance.choice
        options = self._sentences[kind]
        if kind == "verdict" and not is_known:
            options = [sentence for sentence in options if re.search("{[sS]}", sentence)]
        named = (
            language.conjunction.join(party) or {"zh": "被告人", "en": "the accused"}[language.code]
        )
        if len(party) == len(self.meant) > 1 and self._happens(0.5):
            named = pick(language.groups[len(party)])
        elif kind == "joint":
            named = language.groups[len(party)][0]
        pronoun = pick(language.one if len(party) == 1 else language.groups[len(party)][:1])
        outsiders = [name for name in self.meant if name not in party] or [language.names[0][::-1]]
        taken = {charge for given in self.meant.values() for charge in given}
        spare = self._unused * 2 + [c for c in language.off_list if c not in taken]
        rejected = [pick(spare) for _ in "YZ"]
        given = charge or next(iter(self.meant[party[0]]), "")
        slots = {
            "S": named,
            "s": pronoun if is_known and self._happens(0.75) else named,
            "O": other or pick(outsiders),
            "X": f"**{given}**" if charge and self._has_bold else given,
            "Y": rejected[0],
            "Z": rejected[1],
        }
        slots |= {slot.lower(): slots[slot].removesuffix("罪") for slot in "XYZ"}
        sentence = pick(options).format(**slots)
        if len(party) > 1:
            sentence = sentence.replace(f"{slots['s']} is ", f"{slots['s']} are ")
        return sentence[0].upper() + sentence[1:]

    def _happens(self, probability: float) -> bool:
        return self._chance.random() < probability
