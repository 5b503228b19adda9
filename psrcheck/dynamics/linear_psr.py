"""The linear PSR of an automaton (Bowling et al., section 2.1)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from psrcheck.budget import tick
from psrcheck.dynamics.rank import Histories
from psrcheck.dynamics.reduction import reduced
from psrcheck.linalg.automaton import Automaton, Path, Walk
from psrcheck.linalg.closure import with_shortest_words
from psrcheck.linalg.dense import Basis, RationalBasis, Rows, dense_matrix
from psrcheck.linalg.field import ZERO, Scalar, Vector
from psrcheck.linalg.sparse import dot
from psrcheck.model.words import Letter

_SAMPLES, _STRIDE = 16, 7919
"""The vectors that an estimate rests on. A prime stride spreads them over the letters."""


class CoreBasis:
    """Shortest core tests, and the weights that write any longer test's column in terms of theirs.

    `tests` are other core tests to use in their place.
    """

    def __init__(self, automaton: Automaton, tests: Sequence[Path] = ()) -> None:
        found = Histories(reduced(automaton)).tests()
        assert isinstance(found.maps, Automaton)
        self._closure, self._backward, self._given = found, found.maps, tuple(tests)
        self.dimension = len(found.words)
        self._extensions: dict[Letter, Rows] = {}  # those of the action last asked about

    @cached_property
    def tests(self) -> tuple[Path, ...]:
        """Proving them shortest can take far longer than finding the dimension."""
        return self._given or tuple(path[::-1] for path in with_shortest_words(self._closure).words)

    @cached_property
    def _minimal(self) -> Automaton:
        return self._backward.restricted(self._closure.space)

    @cached_property
    def _columns(self) -> list[Vector]:
        walk = Walk(self._minimal)
        return [walk[test[::-1]] for test in self.tests]

    @cached_property
    def _basis(self) -> Basis | RationalBasis:
        return (RationalBasis if self._columns and self._minimal.is_rational else Basis)(self._columns)

    def estimated_digits(self) -> int:
        """About how many digits all the weights have. A few vectors are solved for, which needs no inverse."""
        size, letters = len(self.tests), self._minimal.letters
        if not size or not letters or not self._minimal.is_rational:
            return 0
        images = [
            self._minimal.image(self._columns[-1 - k * size // _SAMPLES], letters[k * _STRIDE % len(letters)])
            for k in range(_SAMPLES)
        ]
        tick()
        weights = dense_matrix(self._columns, size).transpose().solve(dense_matrix(images, size).transpose())
        entries: list[Scalar] = weights.entries()
        bits: int = sum(x.p.bit_length() + x.q.bit_length() for x in entries if x)
        return bits * size * len(letters) // _SAMPLES * 3 // 10

    def initial(self) -> list[Scalar]:
        """p(q) for each core test q."""
        return [dot(self._minimal.final, column) for column in self._columns]

    def reward_weights(self) -> dict[Letter, list[Scalar]]:
        """The weight vector of each reward, if the automaton has them."""
        rewards = self._minimal.more_starts
        return (
            dict(zip(rewards, self._basis.coordinates(list(rewards.values())), strict=True))
            if rewards
            else {}
        )

    def extensions(self, letter: Letter) -> list[list[Scalar]]:
        """For each core test q, the weight vector of the test that is `letter` and then q."""
        if letter not in self._minimal.matrices:
            return [[ZERO] * len(self.tests) for _ in self.tests]
        if letter not in self._extensions:
            # One action's observations share its transitions, so their matrices make the simplest mixture.
            matrices = {x: self._minimal.matrices[x] for x in self._minimal.letters if x[0] == letter[0]}
            action = replace(self._minimal, matrices=matrices).factored()
            self._extensions = dict(zip(action.letters, self._basis.conjugates(action.matrices), strict=True))
        return self._extensions[letter]
