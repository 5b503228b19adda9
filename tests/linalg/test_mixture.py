from dataclasses import replace
from random import Random

import pytest
from flint import fmpq

from psrcheck.linalg import closure as closures
from psrcheck.linalg import mixture
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.dense import Basis, RationalBasis
from psrcheck.linalg.mixture import Mixture, mixture_of
from tests.linalg.cases import (
    dense,
    echelon,
    first_words,
    random_automaton,
    random_vector,
    span_of,
    with_echo,
)
from tests.paths import watch, watch_closures


def noisy(seed, letters, kinds, size=24):
    """Every letter has the same transitions, weighted by the kind of the state that they reach."""
    rng = Random(seed)
    moves = random_automaton(rng, size, "a", entries=[2])
    noise = [random_vector(rng, kinds, kinds, most=50) for _ in range(letters)]
    matrices = {
        letter: {
            i: {j: x * weights[j % kinds] for j, x in row.items()} for i, row in moves.matrices["a"].items()
        }
        for letter, weights in enumerate(noise)
    }
    return Automaton(size, {0: fmpq(1)}, matrices, moves.final)


def span_of_matrices(automaton):
    size = automaton.size
    return echelon(
        [x for i in range(size) for x in dense(matrix.get(i, {}), size)]
        for matrix in automaton.matrices.values()
    )


def mixed(automaton):
    return mixture_of(automaton.matrices, automaton.fanout, automaton.entries)


@pytest.mark.parametrize(("letters", "kinds"), [(3, 3), (6, 4), (5, 6)])
def test_noise_is_removed_and_the_span_is_kept(letters, kinds):
    for seed in range(4):
        automaton = noisy(seed, letters, kinds)
        found = mixed(automaton)
        parts = replace(automaton, matrices=found.parts)
        assert 2 * parts.entries < automaton.entries
        assert span_of_matrices(parts) == span_of_matrices(automaton)
        assert dict(Mixture(found.parts, found.weights)) == automaton.matrices


def test_many_letters_of_low_rank_are_mixed_though_no_two_cells_are_alike():
    rng, parts = Random(0), random_automaton(Random(0), 24, "abc", entries=[2]).matrices
    for i, row in parts["a"].items():
        parts["b"][i] = {j: fmpq(rng.randint(1, 10**6)) for j in row}
    weights = {x: dict(zip("ab", map(fmpq, (x + 1, x * x + 1)), strict=True)) for x in range(60)}
    automaton = Automaton(24, {0: fmpq(1)}, dict(Mixture(parts, weights)), {})
    for each in (automaton, automaton.reversed()):
        found = each.factored().matrices
        assert len(found.parts) == 2
        assert dict(Mixture(found.parts, found.weights)) == each.matrices


def test_cells_with_the_same_sum_may_be_of_different_kinds():
    def matrix(values):
        return {i: {i: fmpq(values[i // 6])} for i in range(12)}

    values = {3: (1, 2), 4: (2, 1)}
    automaton = Automaton(12, {0: fmpq(1)}, {x: matrix(values.get(x, (1, 1))) for x in range(7)}, {})
    found = mixed(automaton)
    assert len(found.parts) == 2
    assert dict(Mixture(found.parts, found.weights)) == automaton.matrices


@pytest.mark.parametrize(
    ("letters", "kinds", "is_reduced"),
    [(2, 2, False), (4, 24, False), (3, 8, True)],
    ids=["few letters share a cell", "few cells are alike", "the basis is no sparser"],
)
def test_maps_that_would_gain_little_are_left_alone(letters, kinds, is_reduced, monkeypatch):
    reduced = watch(monkeypatch, mixture, "Subspace")
    assert mixed(noisy(0, letters, kinds)) is None
    assert bool(reduced) == is_reduced


def test_dense_matrices_are_given_up_after_a_few_rows(monkeypatch):
    compared = watch(monkeypatch, mixture, "total")
    assert mixed(random_automaton(Random(0), 40, "abcd", entries=[40], most=99)) is None
    assert len(compared) <= 6 * 40


def test_a_mixture_is_reversed_restricted_and_summed_as_its_matrices_are():
    plain = replace(with_echo(noisy(1, 12, 3), fmpq(2)), more_finals={"r": {3: fmpq(5)}})
    factored, space = plain.factored(), closures.closure(plain).space
    assert len(space) < plain.size
    groups = {"low": range(5), "high": range(5, 12)}
    for change in (Automaton.reversed, lambda a: a.restricted(space), lambda a: a.reversed().summed(groups)):
        one, other = change(factored), change(plain)
        assert (one.size, one.start, one.final) == (other.size, other.start, other.final)
        assert (one.more_starts, one.more_finals) == (other.more_starts, other.more_finals)
        assert dict(one.matrices) == other.matrices
    assert isinstance(
        factored.reversed().restricted(closures.closure(plain.reversed()).space).matrices, Mixture
    )


@pytest.mark.parametrize("depth", [2, 4, None])
@pytest.mark.parametrize("backward", [False, True])
def test_a_mixture_is_closed_without_writing_out_its_matrices(depth, backward, monkeypatch):
    route, written = watch_closures(monkeypatch), watch(monkeypatch, Mixture, "total")
    plain = replace(noisy(1, 12, 3), final={i: fmpq(1) for i in range(24)})
    factored = plain.factored()
    assert isinstance(factored.matrices, Mixture)
    if backward:
        plain, factored = plain.reversed(), factored.reversed()
    words = tuple(word for word in first_words(plain) if depth is None or len(word) <= depth)
    found = closures.closure(factored, depth=depth, shortest=True)
    assert route == ["modular"]
    assert found.words == words
    assert found.space.basis() == span_of(plain, words)
    assert not written


@pytest.mark.parametrize("threshold", [0, 100])
def test_a_closure_is_the_same_whether_or_not_it_seeks_a_mixture(threshold, monkeypatch):
    monkeypatch.setattr(closures, "FACTORED_FROM", threshold)
    monkeypatch.setattr(closures, "exact_allowance", lambda _: 0)
    factored, plain = watch(monkeypatch, Automaton, "factored"), with_echo(noisy(1, 12, 3), fmpq(2))
    found = closures.closure(plain)
    assert found.words == first_words(plain) and found.space.basis() == span_of(plain, found.words)
    assert [each.is_mixed for each in factored] == [True] * (threshold == 0)


def test_a_change_of_basis_in_integers_matches_elimination():
    plain = noisy(2, 8, 3, size=12)
    matrices = {**plain.matrices, "never": {}}
    found = mixed(replace(plain, matrices=matrices))
    vectors = [random_vector(Random(seed), 12, 6) for seed in range(12)]
    expected = list(Basis(vectors).conjugates(matrices))
    assert isinstance(found, Mixture)
    assert list(RationalBasis(vectors).conjugates(found)) == expected
    assert list(RationalBasis(vectors).conjugates(matrices)) == expected
