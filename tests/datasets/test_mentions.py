import time

import pytest

from harness.cases import Case
from harness.mentions import find_mentions


@pytest.mark.parametrize(
    "marked",
    [
        "Lister saw <Li> and McLi. <刘某某>和<刘某>来了。",
        "A man saw <A> hit <B>. A masked woman ran. A Honda was parked there.",
        "<A> stole it. <A> and <B> left. <A>, a clerk, lied. <A>'s bag fell.",
        "<A> locked the door. <A> demanded money from <B>. <A> then fled. <A> quietly opens it.",
        "A loaded gun was found. A stolen car stood by. A 20-year-old said: “A friend did it.”",
        "A badly injured man lay there. A witness came. A series of thefts followed.",
        "Exhibit A shows <B> in Block B at 9 A.M., against section 304-A.",
        "<A>在A区打了<B>。",
        "On 3 May <May> met <Ann May> again, as on May 1.",
    ],
)
def test_a_name_is_found_only_where_it_names_someone(marked):
    facts = marked.replace("<", "").replace(">", "")
    found = find_mentions(Case("1", facts, ("A", "B", "Li", "刘某", "刘某某", "Ann May")))
    for span in reversed(found):
        facts = f"{facts[: span.start]}<{facts[span.start : span.end]}>{facts[span.end :]}"
    assert facts == marked


def test_a_crowd_takes_no_longer_for_each_mention():
    def seconds(count):
        names = tuple(f"Person{number:03}" for number in range(count))
        case = Case("1", " ".join(f"{names[n % count]} ran." for n in range(20_000)), names)
        start = time.process_time()
        assert len(find_mentions(case)) == 20_000
        return time.process_time() - start

    assert seconds(500) < 4 * seconds(2)
