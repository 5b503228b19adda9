"""Whether a policy is blind on a system, section 2 of Bowling et al.

This is accuracy on the product of system and policy, with all the observations of an action in one block
and the next action as the only test. Only which steps can occur matters, so each has the weight 1.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from psrcheck.budget import Progress, budget, tick
from psrcheck.dynamics.automata import aggregated
from psrcheck.errors import UndecidedError
from psrcheck.linalg.automaton import Automaton, Path, Product, Walk
from psrcheck.linalg.closure import closure
from psrcheck.linalg.field import ONE, ZERO, Matrix, Number, export
from psrcheck.linalg.sparse import dot, total
from psrcheck.model.policy import Policy
from psrcheck.model.results import Decision, Verdict
from psrcheck.model.system import System
from psrcheck.model.words import Letter, Word, word_of

PRODUCT_MOVES = 5_000_000


@dataclass(frozen=True)
class ActionWitness:
    """Two histories that can occur and have the same actions, and an action's probability after each."""

    histories: tuple[Word, Word]
    action: str
    values: tuple[Number, Number]


@dataclass(frozen=True, kw_only=True)
class Blindness(Decision):
    witness: ActionWitness | None = None


def check_blindness(
    system: System,
    *,
    policy: Policy | str = "uniform",
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Blindness:
    """Whether each action is independent of the earlier observations, given the earlier actions.

    Only histories that can occur under the system and the policy count, and every length is covered. A
    witness is as short as it can be. At worst the cost is one closure in (states · nodes)² dimensions.

    >>> import psrcheck
    >>> witness = psrcheck.check_blindness(psrcheck.load("switch"), policy="reactive").witness
    >>> witness.histories, witness.action, witness.values
    ((<Word alpha 0>, <Word alpha 1>), 'alpha', (Fraction(9, 10), Fraction(1, 10)))
    """
    chosen = system.policy(policy)
    with budget(timeout, progress):
        try:
            histories = _seeing_histories(system, chosen)
        except UndecidedError as error:
            return Blindness(verdict=Verdict.UNKNOWN, reason=str(error))
    if histories is None:
        return Blindness(verdict=Verdict.HOLDS)
    first, second = sorted(histories)
    one, other = (chosen.choices[_node_after(chosen, history)] for history in (first, second))
    action = next(a for a in sorted({*one, *other}) if one.get(a, ZERO) != other.get(a, ZERO))
    values = export(one.get(action, ZERO)), export(other.get(action, ZERO))
    witness = ActionWitness((word_of(system, first), word_of(system, second)), system.actions[action], values)
    return Blindness(verdict=Verdict.FAILS, witness=witness)


def _node_after(policy: Policy, history: Path) -> int:
    node = 0
    for action, (seen,) in history:
        node = policy.after(node, action, seen)
    return node


def _seeing_histories(system: System, policy: Policy) -> tuple[Path, Path] | None:
    numbers: dict[tuple[tuple[int, str], ...], int] = {}
    kinds = [
        numbers.setdefault(tuple((a, str(choice[a])) for a in sorted(choice)), len(numbers) + 1)
        for choice in policy.choices
    ]
    if len(numbers) == 1:
        return None
    everything = (tuple(range(len(system.observations))),)
    # A policy that is blind when any step may follow any other is blind here, however large the system is.
    anything = dict.fromkeys(system.matrices, {0: {0: ONE}})  # noqa: RUF024
    for start, matrices in (([0], anything), (system.start, system.matrices)):
        product = _product(start, matrices, policy, kinds)
        history = _atypical_history(product, aggregated(product, everything))
        if history is None:
            return None
    return history, _rival(product, history, kinds[_node_after(policy, history)])


def _product(
    start: Iterable[int], matrices: Mapping[tuple[int, int], Matrix], policy: Policy, kinds: list[int]
) -> Automaton:
    """The pairs of a state and a node that can occur. `final` numbers the distinct choices of action."""
    leaving = Automaton(0, {}, matrices, {})
    pairs = [(state, 0) for state in start]
    numbers = {pair: number for number, pair in enumerate(pairs)}
    first = dict.fromkeys(range(len(pairs)), ONE)
    steps: dict[Letter, Matrix] = {}
    moves = 0
    for number, (state, node) in enumerate(pairs):
        tick()
        for letter, row in leaving.fanout.get(state, ()):
            action, seen = leaving.letters[letter]
            if action in policy.choices[node]:
                after = policy.after(node, action, seen)
                image = steps.setdefault((action, (seen,)), {})[number] = {}
                for entered in row:
                    if numbers.setdefault((entered, after), len(pairs)) == len(pairs):
                        pairs.append((entered, after))
                    image[numbers[entered, after]] = ONE
                moves += len(row)
        if moves > PRODUCT_MOVES:
            raise UndecidedError(f"the system and the policy together have over {PRODUCT_MOVES:,} moves")
    final = {number: ONE * kinds[node] for number, (_, node) in enumerate(pairs)}
    return Automaton(len(pairs), first, dict(sorted(steps.items())), final)


def _atypical_history(product: Automaton, lumped: Automaton) -> Path | None:
    """A shortest history whose choice is not the mean of those of all the histories with its actions."""
    blocks = {letter[0]: letter for letter in lumped.letters}
    partner = {letter: blocks[letter[0]] for letter in product.letters}
    rows, set_rows = Walk(product), Walk(lumped)

    def differs(path: Path) -> bool:
        row, set_row = rows[path], set_rows[tuple(partner[letter] for letter in path)]
        return bool(dot(row, product.final) * total(set_row) != dot(set_row, product.final) * total(row))

    found = closure(Product(product, lumped, partner), stop=differs, shortest=True)
    return found.words[-1] if found.stopped else None


def _rival(product: Automaton, history: Path, kind: int) -> Path:
    """A history with the same actions and another kind of choice. The same observations come first."""
    levels: list[dict[int, tuple[int, Letter]]] = []
    reached: Iterable[int] = product.start
    for own in history:
        letters = [own, *(letter for letter in product.letters if letter[0] == own[0])]
        levels.append({})
        for pair in reached:
            tick()
            for letter in letters:
                for entered in product.matrices[letter].get(pair, ()):
                    levels[-1].setdefault(entered, (pair, letter))
        reached = levels[-1]
    pair = next(pair for pair in reached if product.final[pair] != kind)
    rival = []
    for level in reversed(levels):
        pair, letter = level[pair]
        rival.append(letter)
    return tuple(reversed(rival))
