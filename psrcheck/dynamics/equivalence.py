"""Whether two systems give every test the same prediction."""

from dataclasses import dataclass, field

from psrcheck.budget import Progress, budget
from psrcheck.errors import InputError, UndecidedError, shown
from psrcheck.linalg.automaton import Automaton, Path, Walk
from psrcheck.linalg.closure import closure
from psrcheck.linalg.field import Matrix, Number, Scalar, export
from psrcheck.linalg.sparse import total
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.generic import Generic
from psrcheck.model.results import INTERNAL, Decision, Result, Verdict
from psrcheck.model.system import System
from psrcheck.model.words import Word, word_of


@dataclass(frozen=True)
class Difference(Result):
    """A shortest test whose predictions in the two systems differ."""

    test: Word
    values: tuple[Number, Number]


@dataclass(frozen=True, kw_only=True)
class Equivalence(Generic, Decision):
    """`evidence` is an invariant space of rows over both systems' states that holds (α, α′)."""

    witness: Difference | None = None
    evidence: Subspace | None = field(default=None, metadata=INTERNAL, repr=False, compare=False)


def side_by_side(first: System, second: System) -> tuple[Automaton, System]:
    """The automaton for p₁(t) − p₂(t), and a system with the labels that its letters refer to."""
    if odd := sorted(set(first.actions) ^ set(second.actions)):
        raise InputError(
            f"only one of the models has the action {shown(odd[0])}; give both the same actions", "actions"
        )
    observations = tuple(dict.fromkeys(first.observations + second.observations))
    labels = System((), first.actions, observations, {}, {})
    shift = len(first.states)
    matrices: dict[tuple[int, int], Matrix] = {}
    for system, offset in ((first, 0), (second, shift)):
        for (a, o), matrix in system.matrices.items():
            step = (
                labels.action_numbers[system.actions[a]],
                labels.observation_numbers[system.observations[o]],
            )
            rows = matrices.setdefault(step, {})
            for i, row in matrix.items():
                rows[offset + i] = {offset + j: value for j, value in row.items()}
    size = shift + len(second.states)
    start = first.start | {shift + i: value for i, value in second.start.items()}
    final = dict.fromkeys(range(shift), total(first.start)) | dict.fromkeys(
        range(shift, size), -total(second.start)
    )
    return Automaton(size, start, dict(sorted(matrices.items())), final), labels


def check_equivalence(
    first: System, second: System, *, timeout: float | None = None, progress: Progress | None = None
) -> Equivalence:
    """Whether p(t) is the same in both systems for every test t, of every length.

    Labels match by name, and an observation that one system lacks has probability 0 there. The cost is one
    closure over the states of both.

    >>> import psrcheck
    >>> psrcheck.check_equivalence(psrcheck.load("ring:2"), psrcheck.load("ring:3")).witness
    Difference(test=<Word a a>, values=(Fraction(1, 2), Fraction(1, 1)))
    """
    both, labels = side_by_side(first, second)
    walk, shift = Walk(both), len(first.states)

    def values(path: Path) -> tuple[Scalar, Scalar]:
        own = total({i: value for i, value in walk[path].items() if i < shift})
        return own, total(walk[path]) - own

    def differ(path: Path) -> bool:
        one, other = values(path)
        return bool(one != other)

    try:
        with budget(timeout, progress):
            found = closure(both, stop=differ, shortest=True)
    except UndecidedError as error:
        return Equivalence(verdict=Verdict.UNKNOWN, reason=str(error))
    if not found.stopped:
        return Equivalence(verdict=Verdict.HOLDS, evidence=found.space)
    one, other = values(found.words[-1])
    witness = Difference(word_of(labels, found.words[-1]), (export(one), export(other)))
    return Equivalence(verdict=Verdict.FAILS, witness=witness)
