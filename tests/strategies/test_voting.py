import json
import random
from collections import Counter
from itertools import product

import pytest

from harness.cases import Case, Prediction
from harness.strategies.driver.voting import more_wanted, vote
from tests.loopback import completion, error, lines_of, prompt_of, rows, scored_facts

CASE = Case("1", "Facts.", ("A",))


def voters(*ballots):
    return [Prediction("1", {"A": tuple(ballot)}) for ballot in ballots]


@pytest.mark.parametrize(
    ("ballots", "multi_label", "won", "share"),
    [
        (["x", "y", "y"], False, "y", 0.667),
        (["x", "y"], False, "x", 0.5),
        (["", "", "y"], False, "y", 0.333),
        (["", ""], False, "", 0),
        (["xy", "xz", "xy"], True, "xy", 0.667),
        (["x", "y", "z", "zw"], True, "z", 0.5),
    ],
)
def test_the_majority_wins_and_its_share_is_the_confidence(ballots, multi_label, won, share):
    voted = vote(CASE, voters(*ballots), multi_label)
    assert (voted.charges["A"], voted.confidence["A"]) == (tuple(won), share)


def test_an_off_list_majority_stays_off_list():
    stray = Prediction("1", {"A": ()}, {"A": ("arson",)})
    voted = vote(CASE, [*voters("x"), stray, stray], multi_label=False)
    assert (voted.charges, voted.off_list) == ({"A": ()}, {"A": ("arson",)})


@pytest.mark.parametrize("multi_label", [False, True])
def test_stopping_early_never_changes_the_winner(multi_label):
    options = ["", "x", "y", "xy", "z"]
    asked = Counter()
    for ballots in product(options, repeat=5):
        everyone, count = voters(*ballots), 0
        while more := more_wanted(CASE, everyone[:count], 5, multi_label):
            count += more
        asked[count] += 1
        early, full = (
            vote(CASE, some, multi_label).charges for some in (everyone[:count], everyone)
        )
        assert early == full, ballots
    assert asked.keys() == {3, 4, 5}


def test_samples_stop_once_settled_and_are_stored_apart(cli, server, demo):
    healthy, torn, seen = server.respond, demo.splits["test"][0], Counter()

    def respond(body, request):
        seen[prompt_of(body)] += 1
        if scored_facts(body) == torn.case.facts and seen[prompt_of(body)] in (2, 4):
            return completion(json.dumps(dict.fromkeys(torn.case.defendants, "fraud")))
        return healthy(body)

    server.respond = respond
    for _ in range(2):
        cli("run", *server.flags, "--samples", 5)
    (row,) = rows()
    assert (row["case_acc"], row["variant"]) == ("100.00", "temperature-0.7+samples-5")
    assert sorted(seen.values()) == [3] * 15 + [5]
    assert {body["temperature"] for body in server.bodies} == {0.7}
    shares = [set(line["confidence"].values()) for line in lines_of(row, "predictions.jsonl")]
    assert shares == [{0.6}] + [{1.0}] * 15
    assert [step["sample"] for step in lines_of(row)[0]["steps"]] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("temperature", "runs"), [(0, 1), (0.7, 3), ("none", 3)])
def test_each_seed_has_its_own_random_replies(cli, server, demo, temperature, runs):
    rng = random.Random(0)
    server.respond = lambda *_: completion(rng.choice(demo.charge_names))
    command = ["run", *server.flags, "--temperature", temperature]
    cli(*command, "--seed", 0, "--seed", 1, "--seed", 2)
    cli(*command, "--seed", 1)
    assert (len(rows()), len(server.bodies)) == (runs, 16 * runs)


def test_fresh_keeps_the_replies_of_every_seed(cli, server):
    command = ["run", *server.flags, "--temperature", 1, "--seed", 1, "--seed", 2]
    cli(*command, "--fresh")
    cli(*command)
    assert len(server.bodies) == 32


def test_samples_that_could_not_differ_are_refused(cli, server):
    assert "above 0" in cli("run", *server.flags, "--samples", 3, "--temperature", 0, status=2)


def test_a_vote_does_not_hide_that_most_samples_were_cut_off(cli, server):
    healthy = server.respond
    server.respond = lambda b, _: (
        completion("{", "length") if len(server.bodies) % 4 else healthy(b)
    )
    assert "samples were cut off" in cli("run", *server.flags, "--samples", 5, status=1)
    assert not rows()


def test_a_fresh_run_of_several_seeds_resumes(cli, server):
    healthy = server.respond
    server.respond = lambda body, _: error(401) if len(server.bodies) == 11 else healthy(body)
    command = ["run", *server.flags, "--fresh", "--temperature", 1, "--limit", 4]
    command += ["--concurrency", 1, "--seed", 1, "--seed", 2, "--seed", 3]
    cli(*command, status=1)
    cli(*command)
    assert len(server.bodies) == 13
    cli(*command)
    assert len(server.bodies) == 25
