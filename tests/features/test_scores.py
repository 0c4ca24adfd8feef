import itertools

import pytest

from faultbook.evidence.model import Evidence
from faultbook.features.grading.scores import Scoreboard, pass_at


def board_of(ks, **cases):
    board = Scoreboard(ks)
    for case, marks in cases.items():
        for mark in marks:
            status = {"1": "passed", "0": "failed", "e": "error"}[mark]
            board.add("m", case, case[0], Evidence(status))
    return board


@pytest.mark.parametrize("k", range(1, 7))
def test_pass_at_k_is_the_share_of_draws_that_hold_a_pass(k):
    for passed in range(7):
        draws = [min(draw) < passed for draw in itertools.combinations(range(6), k)]
        assert pass_at(k, 6, passed) == sum(draws) / len(draws)


def test_many_samples_do_not_overflow():
    assert pass_at(5000, 10_000, 1) == 0.5


def test_each_case_weighs_the_same_and_the_smallest_limits_k():
    board = board_of([1, 2, 3], a="1000", b="10")
    assert board.scores()["m"].pass_at == {1: 0.375, 2: 0.75}
    assert board.by_category("m")["a"].pass_at == {1: 0.25, 2: 0.5, 3: 0.75}


def test_an_error_is_neither_right_nor_wrong():
    board = board_of([1], a="1e", b="ee")
    score = board.scores()["m"]
    assert (score.samples, score.cases, score.pass_at, score.ungraded) == (1, 1, {1: 1.0}, 3)
    assert board.worst_pass_at_1("m") == 0.25
