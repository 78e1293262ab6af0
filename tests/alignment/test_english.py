import pytest

from tests.alignment.tables import ENGLISH, ENGLISH_NAMES, read

TWO = ("Ann Reyes", "Okafor")


@pytest.mark.parametrize(
    "reply",
    [
        "Ann Reyes: Theft\nOkafor: FRAUD",
        "reyes - theft, okafor - fraud",
        "Ann → theft; Mr. Okafor -> fraud",
        "- **Reyes**: theft (she took the purse)\n- **Okafor**: fraud, because he lied",
        "Reyes: theft. Okafor: fraud.",
        "Reyes (theft) and Okafor (fraud)",
        "Reyes is guilty of theft and Okafor of fraud.",
        "Reyes should be charged with attempted theft, while Okafor committed the crime of fraud.",
        "Reyes's conduct amounts to theft. Okafor’s actions constitute fraud.",
        "Okafor and Reyes are guilty of fraud and theft, respectively.",
        "The charges are theft for Reyes and fraud for Okafor.",
        "Fraud was committed by Okafor. Theft was committed by Reyes.",
        "Theft is the right charge for Reyes. Fraud is best for Okafor.",
        "Reyes's conduct borders robbery. The correct charge is theft. Okafor: fraud",
        "defendant,charge\nReyes,theft\nOkafor,fraud",
        "Fraud: Okafor\nTheft: Reyes",
        "I would charge Reyes with theft and Okafor with fraud.",
        "Reyes took a purse from Okafor and is guilty of theft. "
        "Okafor lied to Reyes, which is fraud.",
        "Reyes took the purse. She is guilty of theft.\n\nOkafor lied. He is guilty of fraud.",
        "Reyes did not use force, so this is theft rather than robbery. "
        "Okafor did not pay and is guilty of fraud.",
        "Reyes is not guilty of robbery but of theft. Okafor committed fraud, not contract fraud.",
        "Reyes committed theft; robbery does not apply. "
        "Okafor can't be convicted of extortion, only of fraud.",
        "Reyes, who was previously convicted of burglary, committed theft. Okafor committed fraud.",
        "Reyes committed theft. Okafor knew about the theft and committed fraud.",
        "Reyes hurt nobody and committed theft. "
        "Okafor filed a false theft report, committing fraud.",
        "## Reyes\nShe hid the purse from Okafor.\n**Charge:** Theft\n\n"
        "## Okafor\nReyes believed him.\n**Charge:** Fraud",
        "Reyes:\n- theft\n\nOkafor:\n- fraud",
        "Defendant 1: Reyes\nCharge: theft\n\nDefendant 2: Okafor\nCharge: fraud",
        "1. Reyes\n   Facts: took a purse.\n   Verdict: theft\n"
        "2. Okafor\n   Facts: lied.\n   Verdict: fraud",
        "### Reyes\n- Robbery: no\n- Theft: yes\n### Okafor\n"
        "- Fraud: yes\n- Extortion: not applicable",
        "| Name | Charge | Why |\n|--|--|--|\n"
        "| Reyes | Theft | No force, so not robbery |\n| Okafor | Fraud | He lied |",
        "Reyes might be guilty of robbery or theft. "
        "Okafor could face extortion.\n\nFinal answer: Reyes: theft, Okafor: fraud",
        "Reyes is guilty of robbery. Okafor is guilty of fraud. "
        "Wait, Reyes is not guilty of robbery. She is guilty of theft.",
        "Reyes: theft\nOkafor: fraud\n\nExplanation: Robbery requires force. "
        "Unlike extortion, fraud needs no threat.",
        "Reyes: theft\nOkafor: fraud\n\n"
        "Note: had there been a contract, it would be contract fraud.",
        "Is Reyes guilty of robbery? No. Reyes is guilty of theft. Okafor is guilty of fraud.",
        "Maybe Reyes: robbery.</think>\nReyes: theft\nOkafor: fraud",
        "Reyes: theft\nOkafor: fraud\n\nFacts: Reyes hit a man.\n"
        "Defendants: Reyes\nAnswer: Reyes: assault",
        "Candidate charges: theft; robbery; fraud\nAnswer: Reyes: theft; Okafor: fraud",
        "Sure! Here are the charges:\n\nReyes: one count of theft\n"
        "Okafor: fraud under section 2\n\nI hope this helps.",
        "<answer>Reyes: theft<br>Okafor: fraud</answer>",
    ],
)
def test_ways_to_say_the_same(reply):
    assert read(ENGLISH, TWO, reply) == "theft | fraud"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Both are guilty of robbery.", "robbery | robbery"),
        ("Both defendants: robbery", "robbery | robbery"),
        ("Both Reyes and Okafor committed robbery.", "robbery | robbery"),
        ("Reyes and Okafor should each be charged with blackmail.", "extortion | extortion"),
        ("Reyes held him while Okafor took it. They are guilty of robbery.", "robbery | robbery"),
        ("Reyes is guilty of both theft and assault.", "theft+assault | -"),
        ("Reyes committed not only theft but also assault.", "theft+assault | -"),
        ("Reyes is guilty of assault against Okafor.", "assault | -"),
        ("Reyes: contract_fraud\nOkafor: Criminal-Trespass", "contract fraud | criminal trespass"),
        # Off-list answers are never snapped to a listed charge, nor lost beside one.
        ("Reyes: identity theft\nOkafor: wire fraud", "!identity theft | !wire fraud"),
        (
            "Reyes committed burglary. Okafor committed credit card fraud.",
            "!burglary | !credit card fraud",
        ),
        ("Reyes: theft and littering\nOkafor: jaywalking", "theft+!littering | !jaywalking"),
        ("Reyes is guilty of reckless driving.", "!reckless driving | -"),
        ("Reyes: aggravated assault", "!aggravated assault | -"),
        ("Reyes: conspiracy to commit fraud", "!conspiracy | -"),
        # Two tries are two answers.
        ("Reyes: theft or robbery", "theft+robbery | -"),
        ("Reyes: theft, or possibly robbery", "theft+robbery | -"),
        ("Reyes: theft/robbery", "theft+robbery | -"),
        ("Reyes: theft. She is also guilty of assault.", "theft+assault | -"),
        # Position assigns nothing.
        ("1. theft\n2. fraud", "- | - ~ theft+fraud"),
        ("The first defendant committed theft.", "- | - ~ theft"),
        ("Reyes: theft\nMiller: fraud", "theft | - ~ fraud"),
        ("Reyes is guilty of theft. Miller is guilty of fraud.", "theft | - ~ fraud"),
        # No answer.
        ("Neither Reyes nor Okafor is guilty of theft.", "- | -"),
        ("Neither defendant committed theft.", "- | -"),
        ("Reyes is guilty of neither theft nor robbery.", "- | -"),
        ("There is no evidence that Reyes committed theft.", "- | -"),
        ("I do not think Reyes committed theft.", "- | -"),
        ("Reyes: not guilty\nOkafor: none", "- | -"),
        ("Okafor was the victim of fraud. Reyes saw the robbery.", "- | -"),
        ("; ".join([*ENGLISH_NAMES, "extortion"]), "- | -"),
    ],
)
def test_two_defendants(reply, expected):
    assert read(ENGLISH, TWO, reply) == expected


@pytest.mark.parametrize(
    ("defendants", "reply", "expected"),
    [
        (
            "AB",
            "A knife was used, so B is guilty of robbery. A is guilty of theft.",
            "theft | robbery",
        ),
        ("AB", "Victim A lost a purse to fraud.\nDefendant B: fraud", "- | fraud"),
        (["Li", "Lin"], "Lin: fraud\nLi: theft", "theft | fraud"),
        (["Jo Kim", "Al Kim"], "Kim: theft\nAl Kim: fraud", "- | fraud ~ theft"),
        (["Hurt", "Will"], "Hurt will be charged with theft. Will: hurt", "theft | hurt"),
        (["Li", "Bo", "Cy"], "Li: theft\nThe others: fraud", "theft | fraud | fraud"),
        (["Li", "Bo", "Cy"], "All three are guilty of theft.", "theft | theft | theft"),
        (["Li", "Bo", "Cy"], "Li, Bo, and Cy committed theft.", "theft | theft | theft"),
        (["Li", "Bo", "Cy"], "Both are guilty of theft.", "- | - | - ~ theft"),
        (["Li"], "Li: theft\nMiller: fraud", "theft ~ fraud"),
        ([""], "Charges: thefts, voluntarily causing hurt, robbery", "theft+hurt+robbery"),
        ([""], "theft, hurt, criminal trespass", "theft+hurt+criminal trespass"),
        ([""], '["theft", "dacoity"]', "theft+!dacoity"),
        ([""], "The accused hurt the clerk and is guilty of robbery.", "robbery"),
        ([""], "1. **Theft**: he took the cow.\n2. **Hurt**: he hit its owner.", "theft+hurt"),
        ([""], "Charges:\n- theft\n- hurt\n\nRejected charges:\n- robbery\n- fraud", "theft+hurt"),
        ([""], "Charges:\n- theft\n- public nuisance\n- hurt", "theft+hurt+!public nuisance"),
        ([""], "Ram is guilty of theft. Shyam is guilty of hurt.", "theft+hurt"),
    ],
)
def test_other_defendants(defendants, reply, expected):
    assert read(ENGLISH, defendants, reply) == expected


FACTS = "Reyes was arrested for robbery on the night of the fair. Okafor sold her a false ticket."


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (FACTS, "- | -"),
        (f"{FACTS} Okafor: fraud", "- | fraud"),
        (f"Facts: {FACTS}\nDefendants: Ann Reyes; Okafor\nAnswer: Reyes: theft", "theft | -"),
        (f"Facts: {FACTS}\nDefendants: Ann Reyes; Okafor\nAnswer:", "- | -"),
        (
            'Answer with one JSON object: {"name": "charge", ...}\n\n'
            "Candidate charges:\n- theft: Taking by stealth.\n- robbery: Taking by force.\n\n"
            'Facts: Okafor hit a man.\nDefendants: Okafor\nAnswer: {"Okafor": "assault"}\n\n'
            f'Facts: {FACTS}\nDefendants: Ann Reyes; Okafor\nAnswer: {{"Okafor": "fraud"}}\n\n'
            'Facts: Okafor stole.\nDefendants: Okafor\nAnswer: {"Okafor": "theft"}',
            "- | fraud",
        ),
    ],
)
def test_echoes_of_the_prompt(reply, expected):
    assert read(ENGLISH, TWO, reply, FACTS) == expected


def test_a_copied_verdict_counts_only_where_the_reply_says_nothing_else():
    facts = "The prosecutor says that the accused is guilty of robbery."
    assert read(ENGLISH, [""], facts, facts) == "robbery"
    assert read(ENGLISH, [""], f"{facts} It may be theft.", facts) == "theft"
