"""Systems from the lists and arrays that people already hold."""

from collections.abc import Mapping
from numbers import Rational
from typing import Any

from psrcheck import limits
from psrcheck.errors import InputError, located, undeclared
from psrcheck.formats.nested import Array, LabelsLike, items_of, probability_text, read_labels
from psrcheck.formats.probabilities import Probabilities, wants_repair
from psrcheck.formats.stationary import stationary
from psrcheck.formats.tables import Matrices, multiply_tables, revealing
from psrcheck.linalg.field import ONE, Vector
from psrcheck.model.policy import uniform_choice
from psrcheck.model.system import HMM_ACTIONS, System, system_of_edges


def from_labelled_matrices(
    matrices: Any,
    *,
    initial: Any = "stationary",
    states: LabelsLike = None,
    actions: LabelsLike = None,
    observations: LabelsLike = None,
    rounding: str | None = None,
) -> System:
    """A system from `matrices[x][i][j]`, the probability in state i of showing x and moving to state j.

    For a POMDP, give `matrices[a][x][i][j]`. The action and observation levels may be dicts by label, and
    other labels default to 0, 1, 2, …. `initial` is a list, a dict, a state's label, `"uniform"` or
    `"stationary"`. A float is the decimal that it prints as. Rounded rows are repaired as in `.pomdp` files
    and listed in the system's `repairs`, unless `rounding` is `"strict"`.

    >>> from_labelled_matrices({"0": [[0.5, 0], [0, 0]], "1": [[0, 0.5], [1, 0]]}).initial
    {'0': Fraction(2, 3), '1': Fraction(1, 3)}
    """
    numbers = _numbers(rounding)
    table = Array(matrices, "matrices", ("action", "observation", "from", "to"), numbers)
    count, width, size, _ = table.shape
    table.require_square()
    labels = read_labels(states, "state", size), table.labels(0, actions), table.labels(1, observations)
    limits.require_shape(size, count, width)
    found: Matrices = {}
    for a, stack in enumerate(table.texts):
        for i in range(size):
            cells = {(o, j): text for o in range(width) for j, text in enumerate(stack[o][i])}
            for (o, j), value in table.row(cells, a, f"[:][{i}]", stack).items():
                found.setdefault((a, o), {}).setdefault(i, {})[j] = value
    return _system(*labels, initial, {step: found[step] for step in sorted(found)}, numbers)


def from_arrays(
    transitions: Any,
    emissions: Any,
    *,
    initial: Any = "stationary",
    states: LabelsLike = None,
    actions: LabelsLike = None,
    observations: LabelsLike = None,
    rounding: str | None = None,
) -> System:
    """A system from `transitions[a][i][j]` and `emissions[a][j][x]`: move from i to j, and then j shows x.

    A table without the action level serves for every action, and if both lack it the system is an HMM.
    Nothing is observed before the first move. The options are those of `from_labelled_matrices`.

    >>> from_arrays([[0.9, 0.1], [0.2, 0.8]], [[1, 0], ["1/3", "2/3"]], initial=[1, 0]).edges[1]
    ('0', 'step', '1', '0', Fraction(1, 30))
    """
    numbers = _numbers(rounding)
    moving = Array(transitions, "transitions", ("action", "from", "to"), numbers)
    emitting = Array(emissions, "emissions", ("action", "state", "observation"), numbers)
    size = moving.require_square()
    emitting.require_rows(size)
    first, *others = [table for table in (moving, emitting) if table.has_actions] or [moving]
    names = first.labels(0, actions)
    for other in others:
        other.labels(0, names)
    seen = emitting.labels(2, observations)
    limits.require_shape(size, len(names), len(seen))
    matrices = multiply_tables(moving.rows(names), emitting.rows(names))
    return _system(read_labels(states, "state", size), names, seen, initial, matrices, numbers)


def from_markov_chain(
    transitions: Any, *, initial: Any = "stationary", states: LabelsLike = None, rounding: str | None = None
) -> System:
    """The HMM that moves from i to j with probability `transitions[i][j]` and shows the state entered.

    The initial state itself is not observed. The options are those of `from_labelled_matrices`.

    >>> from_markov_chain([[0.9, 0.1], [0.5, 0.5]], states=["sun", "rain"]).initial
    {'sun': Fraction(5, 6), 'rain': Fraction(1, 6)}
    """
    numbers = _numbers(rounding)
    moving = Array(transitions, "transitions", ("from", "to"), numbers)
    names = read_labels(states, "state", moving.require_square())
    matrices = multiply_tables(moving.rows(HMM_ACTIONS), [revealing(len(names))])
    return _system(names, HMM_ACTIONS, names, initial, matrices, numbers)


def from_hmmlearn(
    model: Any, *, states: LabelsLike = None, observations: LabelsLike = None, rounding: str | None = None
) -> System:
    """The HMM of an hmmlearn `CategoricalHMM`, so that a word's prediction is `exp(model.score(word))`.

    hmmlearn emits before its first transition, so here a step shows a symbol from the current state and then
    moves: M[x][i][j] = emissionprob_[i][x] · transmat_[i][j]. Floats are read as in `from_labelled_matrices`.

    >>> from types import SimpleNamespace
    >>> swap, same = [[0, 1], [1, 0]], [[1, 0], [0, 1]]
    >>> fitted = SimpleNamespace(startprob_=[1, 0], transmat_=swap, emissionprob_=same)
    >>> from_hmmlearn(fitted).edges[0]
    ('0', 'step', '1', '0', Fraction(1, 1))
    """
    for needed in ("startprob_", "transmat_", "emissionprob_"):
        if not hasattr(model, needed):
            message = (
                f"the {type(model).__name__} has no {needed}; give a CategoricalHMM that is fitted or set"
            )
            raise InputError(message, "missing")
    trials = getattr(model, "n_trials", 1)
    if not isinstance(trials, Rational) or trials != 1:
        raise InputError("a MultinomialHMM emits counts, not symbols; give a CategoricalHMM", "format")
    numbers = _numbers(rounding)
    moving = Array(model.transmat_, "transmat_", ("from", "to"), numbers)
    emitting = Array(model.emissionprob_, "emissionprob_", ("state", "observation"), numbers)
    size = moving.require_square()
    emitting.require_rows(size)
    names, seen = (
        read_labels(states, "state", size),
        read_labels(observations, "observation", emitting.shape[-1]),
    )
    limits.require_shape(size, 1, len(seen))
    rows = list(zip(moving.rows(HMM_ACTIONS)[0], emitting.rows(HMM_ACTIONS)[0], strict=True))
    limits.require_cells(sum(len(moves) * len(shows) for moves, shows in rows))
    edges = (
        (i, 0, j, o, p * q)
        for i, (moves, shows) in enumerate(rows)
        for j, p in moves.items()
        for o, q in shows.items()
    )
    start = _start(model.startprob_, "startprob_", names, numbers)
    return system_of_edges(names, HMM_ACTIONS, seen, start, edges, repairs=tuple(numbers.repairs))


def _numbers(rounding: str | None) -> Probabilities:
    return Probabilities(repair=wants_repair(rounding, "repair"))


def _system(
    states: tuple[str, ...],
    actions: tuple[str, ...],
    observations: tuple[str, ...],
    initial: Any,
    matrices: Matrices,
    numbers: Probabilities,
) -> System:
    if isinstance(initial, str) and initial == "stationary" and initial not in states:
        with located("initial"):
            start = stationary(matrices, states)
    else:
        start = _start(initial, "initial", states, numbers)
    return System(states, actions, observations, start, matrices, repairs=tuple(numbers.repairs))


def _start(initial: Any, name: str, states: tuple[str, ...], numbers: Probabilities) -> Vector:
    if isinstance(initial, Mapping):
        given = dict(zip(read_labels(initial, "state", len(initial)), initial.values(), strict=True))
        if unknown := given.keys() - set(states):
            raise undeclared("state", min(unknown), states, name)
        initial = [given.get(state, 0) for state in states]
    items = items_of(initial)
    if items is None:
        if str(initial) in states:
            return {states.index(str(initial)): ONE}
        if str(initial) == "uniform":
            return uniform_choice(len(states))
        raise undeclared("state", str(initial), [*states, "uniform", "stationary"], name)
    if len(items) != len(states):
        raise InputError(f"{name} has {len(items)} entries; give {len(states)}, one for each state", "shape")
    return numbers.row({i: probability_text(item, name, i, numbers) for i, item in enumerate(items)}, name)
