"""The limit 'effort' may leave a claim undecided. The deadline only ever refuses it."""

import pytest
from known import bl, hit, j, sc
from sympy import Sum, binomial

from symdice import d, limits, prove
from symdice._limits.deadline import OutOfTime, optional_part, request
from symdice._proof import effort, verdicts
from symdice._proof.effort import budget, spend_once
from symdice._proof.kernel.claims import Claim
from symdice._proof.rolls import relations
from symdice.errors import LimitError
from symdice.symbols import n

SQUARES = Sum(binomial(n, j) ** 2, (j, 0, n)), binomial(2 * n, n)
REQUESTS = {
    "an identity": lambda: prove(*SQUARES),
    "a false identity": lambda: prove(Sum(binomial(n, j), (j, 0, 30)), 2**n),
    "equal rolls": lambda: prove(n @ sc, n @ d({0: 4, 1: 5})),
    "dominance": lambda: prove(n @ sc, n @ hit, relation=">="),
    "no dominance": lambda: prove(n @ sc, n @ bl, relation=">="),
    "a theorem": lambda: (n @ bl).theorem("recurrence"),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_deadline_gives_the_same_verdict_or_none(ticking_clock, name):
    """The limit doubles until it is enough, so the deadline passes at many stages of the work."""
    with limits(work=10**9):
        verdict = REQUESTS[name]().verdict
    assert verdict != "undecided"
    work = 1
    while True:
        try:
            with limits(work=work):
                proof = REQUESTS[name]()
            break
        except LimitError as error:
            assert "'work'" in str(error)
            work *= 2
    assert work >= 16 and proof.verdict == verdict


def test_a_search_passes_the_deadline_on(ticking_clock):
    """Not even in an optional part, where the request itself would forget that time ran out."""

    @request
    def verdict():
        with optional_part():
            return verdicts.decide(Claim(*SQUARES)).verdict

    with limits(work=200), pytest.raises(OutOfTime):
        verdict()


@pytest.mark.parametrize(("error", "is_skipped"), [(OutOfTime, False), (LimitError, True)])
def test_a_point_is_skipped_for_its_size_but_not_for_time(monkeypatch, error, is_skipped):
    def refuse(_):
        raise error("this law")

    monkeypatch.setattr(relations, "law", refuse)
    if is_skipped:
        assert prove(n @ sc, n @ bl).verdict == "undecided"
    else:
        with pytest.raises(OutOfTime):
            prove(n @ sc, n @ bl)


@pytest.mark.parametrize("name", ["an identity", "a false identity", "dominance", "a theorem"])
def test_checking_a_proof_has_a_deadline(ticking_clock, name):
    with limits(work=10**9):
        proof = REQUESTS[name]()
        assert proof.check()
    with limits(work=5), pytest.raises(LimitError, match="'work'"):
        proof.check()


def test_a_search_spends_the_same_whatever_came_before(monkeypatch):
    accounts = []

    class Recorded(effort._Account):
        def __init__(self, left):
            super().__init__(left)
            accounts.append(self)

    def left():
        accounts.clear()
        assert verdicts.attempt(Claim(*SQUARES)).verdict == "proved"
        return accounts[0].left

    monkeypatch.setattr(effort, "_Account", Recorded)
    first, second = request(lambda: (left(), left()))()
    assert first == second == request(left)() == left()


def test_a_long_factoring_is_refused_before_it_starts():
    with limits(work=1000), budget(), pytest.raises(LimitError, match="it needs"):
        spend_once("a polynomial of degree 200", 200**3 // 2)
