import math
import random

import pytest

from ssev_dbt.generate.readings import asks_for_order
from ssev_dbt.generate.vote import Ballot, tally
from ssev_dbt.generate.weights import Weights


def count(*groups, **options):
    return tally([Ballot(str(n), group) for n, group in enumerate(groups)], lambda _: 1, **options)


@pytest.mark.parametrize(
    ("groups", "winner", "confidence"),
    [
        ((0, 0, 0), 0, "high"),
        ((0, 0), 0, "medium"),
        ((0, 1, 1), 1, "medium"),
        ((0, 0, 0, None), 0, "medium"),
        ((0, 1, 1, 0), 0, "split"),
        ((0, 1, 2, 1, 3), 1, "split"),
        ((0,), 0, "unverified"),
    ],
)
def test_winner_and_confidence(groups, winner, confidence):
    counted = count(*groups)
    assert (counted.ranking[0], counted.confidence) == (winner, confidence)


def test_one_sound_query_leads_four_with_a_proven_flaw_but_a_person_decides():
    ballots = [*(Ballot(name, 0, flawed=True, has_error=True) for name in "abcd"), Ballot("e", 1)]
    counted = tally(ballots, lambda _: 1)
    assert (counted.ranking, counted.confidence) == ((1, 0), "split")


@pytest.mark.parametrize(("doubted", "sound", "winner"), [(2, 1, 0), (4, 3, 0), (2, 2, 1)])
def test_doubts_alone_do_not_overturn_a_majority(doubted, sound, winner):
    ballots = [Ballot("a", 0, flawed=True)] * doubted + [Ballot("b", 1)] * sound
    counted = tally(ballots, lambda _: 1)
    assert (counted.ranking[0], counted.confidence) == (winner, "medium")


def test_a_dissenter_with_a_flaw_does_not_rule_out_high():
    ballots = [Ballot("a", 0, flawed=True), *(Ballot(name, 1) for name in "bcd")]
    assert tally(ballots, lambda _: 1).confidence == "high"
    assert tally(ballots[:3], lambda _: 1).confidence == "medium"


def test_as_many_refusals_as_backers_is_no_answer():
    assert count(0, 0, None, None).ranking == ()


def test_rwma_draws_in_proportion_and_repeats_itself():
    draws = [count(0, 0, 0, 1, voting="rwma", seed=str(n)).ranking[0] for n in range(2000)]
    assert sum(draws) / len(draws) == pytest.approx(0.25, abs=0.03)
    assert draws[:50] == [
        count(0, 0, 0, 1, voting="rwma", seed=str(n)).ranking[0] for n in range(50)
    ]


def simulate(voting, seed, rounds=2000):
    """One good generator, outnumbered by poor ones that share their wrong answer."""
    chance = random.Random(seed)
    error_rates = {"a": 0.7, "b": 0.7, "c": 0.7, "d": 0.6, "e": 0.1}
    weights = Weights(voting, len(error_rates), rounds)
    mistakes = 0
    for number in range(rounds):
        ballots = [Ballot(name, int(chance.random() < rate)) for name, rate in error_rates.items()]
        mistakes += tally(ballots, weights.of, voting, f"{seed} {number}").ranking[0]
        weights.learn({ballot.generator: ballot.group == 0 for ballot in ballots})
    best = min(standing.wrong for standing in weights.standings())
    return mistakes, (1 + weights.epsilon) * best + math.log(5) / (weights.epsilon or math.inf)


@pytest.mark.parametrize("seed", range(3))
def test_wmv_stays_within_its_mistake_bound(seed):
    mistakes, bound = simulate("wmv", seed)
    assert mistakes <= 2 * bound


def test_rwma_stays_within_its_bound_on_average():
    runs = [simulate("rwma", seed) for seed in range(10)]
    assert sum(mistakes for mistakes, _ in runs) <= sum(bound for _, bound in runs)


def test_the_naive_vote_breaks_that_bound():
    assert simulate("naive", 0)[0] > 2 * simulate("wmv", 0)[1]


def test_the_update_is_the_papers():
    weights = Weights("wmv", 5, 100)
    weights.learn({"a": True, "b": False})
    assert (weights.of("a"), weights.of("b")) == (1, 1 - math.sqrt(math.log(5) / 100))
    assert Weights("wmv", 5, 1).epsilon == 0.5


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("names sorted by age", True),
        ("singers ordered by age", True),
        ("top 5 products", True),
        ("cities in alphabetical order", True),
        ("customers, newest first", True),
        ("prices from highest to lowest", True),
        ("orders by status", False),
        ("average order value by month", False),
        ("products ordered in May", False),
    ],
)
def test_whether_a_question_asks_for_an_order(question, asks):
    assert asks_for_order(question) == asks
