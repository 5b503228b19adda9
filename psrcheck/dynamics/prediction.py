"""Predictions p(t|h), Equation 1 of Talvitie, Wolfe and Singh."""

from collections.abc import Iterable

from psrcheck.budget import tick
from psrcheck.errors import InputError, shown
from psrcheck.linalg.field import Number, Scalar, Vector, export
from psrcheck.linalg.functions import variables
from psrcheck.linalg.sparse import scaled, times, total
from psrcheck.model.system import System
from psrcheck.model.words import Letter, Letters, WordLike, read_word, word_of


def advance(system: System, row: Vector, letters: Iterable[Letter]) -> Vector:
    """row · M[letters]."""
    for action, block in letters:
        tick()
        row = times(row, system.matrix(action, block))
    return row


def belief_after(system: System, history: Letters) -> Vector:
    """The distribution over states after a history. An impossible history is bad input."""
    row = system.start
    for length, letter in enumerate(history, 1):
        row = advance(system, row, [letter])
        if not row:
            raise InputError(
                f"the history {shown(word_of(system, history))} is impossible: step {length}, "
                f"{shown(word_of(system, [letter]))}, has probability 0; give a history that can occur",
                "impossible-history",
            )
    return scaled(row, 1 / total(row))


def prediction(system: System, test: Letters, history: Letters = ()) -> Scalar:
    return total(advance(system, belief_after(system, history), test))


def predict(system: System, test: WordLike, history: WordLike | None = None) -> Number:
    """The probability p(test | history) of the test's observations when its actions are taken.

    Either word may hold set observations. The cost is one sparse product for each step.

    >>> import psrcheck
    >>> psrcheck.predict(psrcheck.load("grid:3"), "e 3", history="n 2")
    Fraction(1, 1)
    """
    value = prediction(system, read_word(system, test), read_word(system, history))
    # With parameters, even a constant is an expression.
    return export(value + variables(list(system.parameters))[0] * 0 if system.parameters else value)
