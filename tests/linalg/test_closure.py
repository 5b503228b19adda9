from dataclasses import replace
from math import prod
from random import Random

import numpy as np
import pytest
from flint import fmpq, nmod

from psrcheck.algebra.rational_function import variables
from psrcheck.linalg import automaton as automata
from psrcheck.linalg import closure as closures
from psrcheck.linalg import dense_pairs, interpolation, levels, modular, modular_spans, reconstruction
from psrcheck.linalg.automaton import Automaton, Product
from psrcheck.linalg.closure import closure, with_shortest_words
from psrcheck.linalg.reconstruction import LARGE_PRIMES
from psrcheck.linalg.subspace import Subspace
from tests.linalg.cases import (
    automaton_of,
    first_words,
    kronecker,
    random_automaton,
    small_automata,
    span_of,
    value_of,
    with_echo,
    words_up_to,
)
from tests.paths import watch, watch_closures

PRIME = modular.PRIMES[0]
ENDINGS = {"exact": {"exact"}, "modular": {"modular"}, "unlucky": {"modular", "refuted", "unusable", "exact"}}


@pytest.fixture
def route(monkeypatch):
    return watch_closures(monkeypatch)


@pytest.fixture
def primes_first(monkeypatch):
    monkeypatch.setattr(closures, "exact_allowance", lambda maps: 0)


@pytest.fixture(params=ENDINGS)
def endings(request, monkeypatch):
    """Force one arithmetic, and give the ways in which its attempts must end."""
    monkeypatch.setattr(closures, "exact_allowance", lambda maps: None if request.param == "exact" else 0)
    if request.param == "unlucky":
        monkeypatch.setattr(modular, "PRIMES", (5, 7, 3))
    return ENDINGS[request.param]


def assert_complete(found, automaton):
    words = first_words(automaton)
    assert not found.stopped
    assert len(found.words) == len(words)
    assert found.space.basis() == span_of(automaton, found.words) == span_of(automaton, words)
    if found.shortest:
        assert list(map(len, found.words)) == list(map(len, words))


@pytest.mark.parametrize("shortest", [False, True])
def test_the_span_matches_plain_elimination(shortest, endings, route):
    for automaton in small_automata(120):
        found = closure(automaton, shortest=shortest)
        assert_complete(found, automaton)
        assert found.shortest or not shortest
        assert with_shortest_words(found).shortest
        assert_complete(with_shortest_words(found), automaton)
    assert set(route) == endings


def test_a_depth_gives_the_span_of_all_words_that_short(endings, route):
    for automaton in small_automata(60):
        for depth in (0, 1, 2, 4):
            found = closure(automaton, depth=depth)
            assert all(len(word) <= depth for word in found.words)
            assert len(found.words) == len(found.space)
            assert found.space.basis() == span_of(automaton, words_up_to("ab", depth))
    assert set(route) == endings


def test_a_search_stops_at_a_shortest_word(endings, route):
    lengths = set()
    for automaton in small_automata(200):
        automaton = replace(automaton, final={automaton.size - 1: fmpq(1)})
        found = closure(automaton, stop=lambda word, a=automaton: value_of(a, word) != 0, shortest=True)
        first = next((word for word in words_up_to("ab", 6) if value_of(automaton, word)), None)
        assert found.stopped == (first is not None)
        if found.stopped:
            assert value_of(automaton, found.words[-1])
            assert len(found.words[-1]) == len(first)
        lengths.add(first if first is None else len(first))
    assert lengths >= {None, 0, 1, 2, 3}
    assert set(route) == endings


def test_a_product_closes_as_its_kronecker_matrices_do(endings, route):
    for rng in map(Random, range(60)):
        left, right = (random_automaton(rng, rng.randint(1, 3), letters, most=7) for letters in ("abc", "xy"))
        pair = Product(left, right, {"a": "y", "b": rng.choice("xy"), "c": "absent"})
        assert_complete(closure(pair, shortest=True), kronecker(pair))
    assert set(route) == endings


def test_a_start_of_zero_spans_nothing(endings, route):
    found = closure(automaton_of([0, 0], a=[[0, 1], [1, 0]]), shortest=True)
    assert (found.words, len(found.space), found.stopped) == ((), 0, False)
    assert route == ["exact" if endings == {"exact"} else "modular"]


@pytest.mark.parametrize(
    ("size", "entries", "expected"),
    [
        (3, 3, ["exact"]),
        (9, 9, ["exact"]),
        (20, 2, ["exact"]),
        (20, 20, ["modular"]),
        (50, 4, ["too much work", "modular"]),
        (70, 4, ["too much work", "modular"]),
    ],
)
def test_the_choice_of_arithmetic(size, entries, expected, route):
    automaton = random_automaton(Random(0), size, entries=[entries])
    found = closure(automaton, shortest=True)
    assert route == expected
    assert found.words == first_words(automaton)
    assert len(found.words) > 0.8 * size


def test_a_walk_that_spreads_out_stays_exact_and_sparse(route, monkeypatch):
    """The words' own vectors fill in, and what is left of each has one entry."""
    size = 300
    steps = {i: {max(i - 1, 0): fmpq(1, 3), min(i + 1, size - 1): fmpq(2, 3)} for i in range(size)}
    images = watch(monkeypatch, automata, "times")
    assert closure(Automaton(size, {0: fmpq(1)}, {"a": steps}, {})).words[-1] == ("a",) * (size - 1)
    assert route == ["exact"]
    assert max(value.height_bits() for image in images for value in image.values()) <= 2


@pytest.mark.parametrize(("size", "expected"), [(4, ["exact"]), (7, ["too much work", "modular"])])
def test_the_choice_of_arithmetic_for_a_product(size, expected, route):
    left, right = (random_automaton(Random(seed), size, entries=[size]) for seed in range(2))
    pair = Product(left, right, {"a": "b", "b": "a"})
    assert closure(pair).words == first_words(kronecker(pair))
    assert route == expected


def test_maps_that_no_prime_can_take_stay_exact(route):
    shift = {i: {i + 1: nmod(2, 5)} for i in range(19)}
    assert len(closure(Automaton(20, {0: nmod(1, 5)}, {"a": shift}, {})).words) == 20
    assert route == ["exact"]


@pytest.mark.parametrize(("most", "expected"), [(36, ["modular"]), (5, ["unusable"] * 3 + ["exact"])])
def test_a_product_takes_the_prime_while_its_blocks_fit(most, expected, primes_first, route, monkeypatch):
    monkeypatch.setattr(modular, "MAX_PROBED", most)
    left, right = (random_automaton(Random(seed), 6, entries=[6]) for seed in (0, 1))
    pair = Product(left, right, {"a": "a", "b": "b"})
    assert_complete(closure(pair), kronecker(pair))
    assert route == expected


@pytest.mark.parametrize("limit", ["MAX_STATES", "MAX_CELLS"])
def test_tables_too_large_for_a_prime_fall_back(limit, route, monkeypatch):
    automaton = random_automaton(Random(0), 20, entries=[20])
    monkeypatch.setattr(modular, limit, 19)
    assert_complete(closure(automaton), automaton)
    assert route == ["unusable"] * 3 + ["exact"]


def test_a_large_sparse_span_comes_back_with_first_pivots(route, monkeypatch):
    monkeypatch.setattr(closures, "exact_allowance", lambda maps: None)
    automaton = random_automaton(Random(1), 80, entries=[2])
    spaces = watch(monkeypatch, closures, "_ExactSpan")
    found = closure(automaton, depth=3)
    assert spaces[0].space.pivots != found.space.pivots
    assert found.space.basis() == span_of(automaton, words_up_to("ab", 3))


@pytest.mark.parametrize(
    ("factor", "guess"), [(fmpq(-2, 3), "right"), (fmpq(PRIME + 2), "wrong"), (fmpq(10**9 + 1, 7), "none")]
)
def test_a_guessed_echelon_form_is_proved_or_replaced(factor, guess, route, monkeypatch):
    automaton = with_echo(random_automaton(Random(0), 20, entries=[20]), factor)
    guesses = watch(monkeypatch, reconstruction, "small_fractions")
    replacements = watch(monkeypatch, closures, "echelon_tails")
    found = closure(automaton)
    assert_complete(found, automaton)
    assert found.space.tails[0] == {20: factor}
    assert route == ["modular"]
    assert (guesses == [None], len(replacements)) == (guess == "none", guess != "right")


@pytest.mark.parametrize(
    ("factor", "is_guessed"),
    [
        (fmpq(10**9 + 1, 7), True),
        (fmpq(-(3**140), 2**230), True),
        (fmpq(3**200), False),
        (fmpq(1, LARGE_PRIMES[0]), False),
    ],
)
def test_longer_numbers_are_guessed_modulo_more_primes(factor, is_guessed, route, monkeypatch):
    monkeypatch.setattr(closures, "GUESSED_FROM", 1)
    automaton = with_echo(random_automaton(Random(0), 20, entries=[20]), factor)
    replacements = watch(monkeypatch, closures, "echelon_tails")
    assert_complete(closure(automaton), automaton)
    assert route == ["modular"] and bool(replacements) != is_guessed


@pytest.mark.parametrize("depth", [None, 1])
@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize(("power", "ending"), [(1, "refuted"), (-1, "unusable")])
def test_each_unlucky_prime_gives_way_to_the_next(power, ending, count, depth, primes_first, route):
    automaton = automaton_of([1, 0], a=[[1, fmpq(prod(modular.PRIMES[:count])) ** power], [0, 0]])
    assert closure(automaton, depth=depth).words == ((), ("a",))
    assert route == [ending] * count + ["exact" if count == 3 else "modular"]


def test_a_start_that_vanishes_modulo_the_prime(primes_first, route):
    assert closure(automaton_of([PRIME, 0], a=[[0, 1], [0, 0]])).words == ((), ("a",))
    assert route == ["refuted", "modular"]


def test_the_empty_word_comes_first_even_if_other_starts_hide_its_loss(primes_first, route):
    automaton = replace(automaton_of([PRIME, 0], a=[[0, 1], [0, 0]]), more_starts={"r": {0: fmpq(1)}})
    assert closure(automaton).words == ((), ("a",))
    assert route == ["refuted", "modular"]


def test_a_start_that_every_probe_misses_is_caught(primes_first, route, monkeypatch):
    monkeypatch.setattr(modular, "_PROBES", 1)
    x, y = modular.Echelon(2, PRIME).probe().tolist()
    assert closure(automaton_of([y, -x], a=[[1, 0], [0, 2]])).words == ((), ("a",))
    assert route == ["refuted", "modular"]


def test_a_vector_that_the_probe_misses_is_caught(primes_first, route):
    form = modular.Echelon(3, PRIME)
    form.add(np.array([1, 0, 0]))
    _, x, y = form.probe().tolist()
    assert closure(automaton_of([1, 0, 0], a=[[0, y, -x], [0] * 3, [0] * 3])).words == ((), ("a",))
    assert route == ["refuted", "modular"]


def test_a_shortcut_that_the_prime_hides_is_found_on_request(primes_first, route):
    automaton = automaton_of(
        [1, 0, 0], a=[[0, 1, 0], [0, 0, 1], [0, 0, 0]], b=[[0, 0, PRIME], [0, 0, 0], [0, 0, 0]]
    )
    found = closure(automaton)
    assert (found.words, found.shortest) == (((), ("a",), ("a", "a")), False)
    assert with_shortest_words(found).words == ((), ("a",), ("b",))

    automaton = replace(automaton, final={2: fmpq(1)})
    for shortest, word in [(False, ("a", "a")), (True, ("b",))]:
        route.clear()
        found = closure(automaton, stop=lambda word: value_of(automaton, word) != 0, shortest=shortest)
        assert found.words[-1] == word
        assert route == ["modular"] * (1 + shortest)


def test_letters_past_the_first_window_are_probed(primes_first, route):
    window = modular_spans._WINDOW
    new = [window - 1, 2 * window, 3 * window + 1]
    matrices = {k: {0: {new.index(k) + 1 if k in new else 0: fmpq(1)}} for k in range(4 * window)}
    automaton = Automaton(4, dict.fromkeys(range(4), fmpq(1)), matrices, {})
    pair = Product(automaton, automaton_of([1], a=[[1]]), dict.fromkeys(matrices, "a"))
    assert closure(automaton).words == closure(pair).words == ((), (0,), (new[0],), (new[1],))
    assert route == ["modular"] * 2


@pytest.mark.parametrize(("size", "expected"), [(2, ["exact"]), (6, ["too much work", "modular"])])
def test_rational_functions_turn_to_the_prime_early(size, expected, route):
    (p,) = variables(["p"])
    automaton = with_echo(random_automaton(Random(0), size, entries=[3]), p / (1 + p))
    found = closure(automaton)
    assert route == expected
    assert_complete(found, automaton)
    assert found.space.tails[0] == {size: p / (1 + p)}


def observed(rng, size, letters):
    """Each letter enters only the coordinates that show it, as in a model whose states determine their observations."""
    automaton = random_automaton(rng, size, letters, entries=[size])
    matrices = {
        x: {
            i: kept
            for i, row in matrix.items()
            if (kept := {j: v for j, v in row.items() if j % len(letters) == k})
        }
        for k, (x, matrix) in enumerate(automaton.matrices.items())
    }
    return replace(
        automaton, matrices=matrices, start=automaton.start if rng.random() < 0.5 else {0: fmpq(1)}
    )


def test_a_product_is_closed_block_by_block(primes_first, route, monkeypatch):
    spans = watch(monkeypatch, modular_spans, "modular_span")
    for rng in map(Random, range(12)):
        pair = Product(observed(rng, 6, "abc"), observed(rng, 4, "xy"), {"a": "x", "b": "y", "c": "x"})
        found = closure(pair, shortest=True)
        assert found.words == first_words(kronecker(pair))
        assert_complete(found, kronecker(pair))
    assert set(route) == {"modular"}
    assert {len(span._blocks) for span in spans} >= {2, 3}


@pytest.mark.parametrize("most", [3, 10**7], ids=["64 bits", "long integers"])
def test_a_dense_product_is_proved_invariant_in_integers(most, primes_first, route, monkeypatch):
    types = watch(monkeypatch, dense_pairs._Integers, "within")
    square = random_automaton(Random(0), 3, entries=[3], most=most)
    pair = Product(square, square, {"a": "a", "b": "b"})
    symmetric = closure(pair).space
    assert len(symmetric) == 6
    assert dense_pairs.is_invariant(pair, symmetric)
    assert {array.dtype == object for array in types} == {most > 3}
    for pivot, tail in symmetric.tails.items():
        changed = Subspace.of_tails({**symmetric.tails, pivot: {**tail, 7: fmpq(2**64 + 1)}})
        assert not dense_pairs.is_invariant(pair, changed)


def test_the_proof_in_integers_catches_a_prime_that_hides_a_dimension(primes_first, route, monkeypatch):
    proofs = watch(monkeypatch, dense_pairs, "is_invariant")
    plain = random_automaton(Random(0), 8, entries=[8])
    left = with_echo(plain, fmpq(2))
    left.matrices["b"][5][8] += PRIME
    pair = Product(left, automaton_of([1], x=[[3]]), {"a": "x", "b": "x"})
    assert len(closure(pair).words) == 9
    assert (route, set(proofs)) == (["refuted", "modular"], {False})


def leaking_chain(length, shortcut=0):
    """`a` moves along the chain and `b` leaves for a last coordinate. Near the end, `b` may also skip ahead."""
    matrices = {
        "a": {i: {i + 1: fmpq(1, 2)} for i in range(length - 1)},
        "b": {i: {length: fmpq(i + 1)} for i in range(length)},
    }
    if shortcut:
        matrices["b"][length - 5][length - 1] = fmpq(shortcut)
    return Automaton(length + 1, {0: fmpq(1)}, matrices, {})


@pytest.mark.parametrize(("shortcut", "level"), [(0, 2), (PRIME, 26)])
def test_a_long_chain_is_proved_shortest_by_what_it_leaves_out(shortcut, level, primes_first, monkeypatch):
    surprises = watch(monkeypatch, levels, "_last_surprise")
    automaton = leaking_chain(30, shortcut)
    found = closure(automaton)
    assert levels.misses_nothing(automaton, found.words) == (not shortcut)
    assert surprises == [level]
    assert with_shortest_words(found).words == first_words(automaton)


def test_a_chain_is_not_followed_once_the_rows_of_the_letter_left_out_are_spanned(primes_first, monkeypatch):
    automaton = leaking_chain(30)
    del automaton.matrices["a"][28]
    words = closure(automaton).words
    moved = watch(monkeypatch, Automaton, "images")
    assert levels._last_surprise(automaton, words, 27) == 2
    assert len(moved) == 3


def test_a_chain_that_leaves_out_much_has_every_level_proved(primes_first, monkeypatch):
    surprises = watch(monkeypatch, levels, "_last_surprise")
    shift = {i: {i + 1: fmpq(1)} for i in range(29)}
    automaton = Automaton(30, {0: fmpq(1)}, {"a": shift, "b": shift}, {})
    assert closure(automaton, shortest=True).words == first_words(automaton)
    assert surprises == [28]


@pytest.mark.parametrize(("power", "is_guessed"), [(1, True), (4, True), (9, False)])
def test_short_formulas_of_a_span_are_guessed_from_points(power, is_guessed, primes_first, monkeypatch):
    monkeypatch.setattr(closures, "GUESSED_FROM", 1)
    guesses, eliminations = (
        watch(monkeypatch, interpolation, "guessed_tails"),
        watch(monkeypatch, closures, "echelon_tails"),
    )
    p, _, q = variables(["p", "unused", "q"])
    automaton = with_echo(random_automaton(Random(0), 5, entries=[3]), (2 * p - q) ** power / (3 + p * q))
    assert_complete(closure(automaton), automaton)
    assert [bool(each) for each in guesses] == [is_guessed] and bool(eliminations) != is_guessed


def test_a_wrong_guess_at_formulas_is_not_believed(primes_first, monkeypatch):
    monkeypatch.setattr(closures, "GUESSED_FROM", 1)
    (p,) = variables(["p"])
    monkeypatch.setattr(interpolation._Samples, "fitted", lambda *_: p)
    automaton = with_echo(random_automaton(Random(0), 5, entries=[3]), 1 - p)
    assert_complete(closure(automaton), automaton)
