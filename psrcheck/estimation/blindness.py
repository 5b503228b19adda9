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
from psrcheck.model.results import Decision, Result, Verdict
from psrcheck.model.system import System
from psrcheck.model.words import Letter, Word, word_of

PRODUCT_MOVES = 5_000_000


@dataclass(frozen=True)
class ActionWitness(Result):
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
    system.require_numbers("deciding blindness")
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
    # A policy that is blind when any step may follow any other is blind here, however large the system is.
    anything = {step: {0: {0: ONE}} for step in system.matrices}
    if _seeing_actions(_product([0], anything, policy, kinds), len(system.observations)) is None:
        return None
    product = _product(system.start, system.matrices, policy, kinds)
    actions = _seeing_actions(product, len(system.observations))
    if actions is None:
        return None
    first = _history(product, [(action, ()) for action in actions], unlike=0)
    return first, _history(product, first, unlike=kinds[_node_after(policy, first)])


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


def subset_allowance(lumped: Automaton) -> int:
    """How many moves to follow between sets of pairs before turning to the closure.

    The sets can be exponentially many, but they are usually few and need no arithmetic. On hallway2 under
    a reactive policy they gave a witness in 1 s, and the closure had found none after 30 s.
    """
    return 20 * lumped.entries + 1_000_000


def _seeing_actions(product: Automaton, observations: int) -> list[int] | None:
    """A shortest sequence of actions after which the choice can be of two kinds."""
    lumped = aggregated(product, (tuple(range(observations)),))
    allowance = subset_allowance(lumped)
    queue: list[tuple[frozenset[int], int, int]] = [(frozenset(lumped.start), 0, 0)]
    seen = {queue[0][0]}
    for index, (pairs, _, _) in enumerate(queue):
        if allowance <= 0:
            history = _atypical_history(product, lumped)
            return None if history is None else [action for action, _ in history]
        for (action, _), matrix in lumped.matrices.items():
            tick()
            rows = [matrix[pair] for pair in pairs if pair in matrix]
            reached = frozenset[int]().union(*rows)
            allowance -= 10 + sum(map(len, rows))
            if len({int(lumped.final[pair]) for pair in reached}) > 1:
                actions = [action]
                while index:
                    _, index, earlier = queue[index]
                    actions.append(earlier)
                return actions[::-1]
            if reached not in seen:
                seen.add(reached)
                queue.append((reached, index, action))
    return None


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


def _history(product: Automaton, like: Iterable[Letter], unlike: int) -> Path:
    """A history with the actions of `like`, whose choice is not of the kind `unlike`."""
    levels: list[dict[int, tuple[int, Letter]]] = []
    reached: Iterable[int] = product.start
    for own in like:
        # Its observations come first, so that the two histories differ little.
        letters = sorted((x for x in product.letters if x[0] == own[0]), key=lambda x: x != own)
        levels.append({})
        for pair in reached:
            tick()
            for letter in letters:
                for entered in product.matrices[letter].get(pair, ()):
                    levels[-1].setdefault(entered, (pair, letter))
        reached = levels[-1]
    pair = next(pair for pair in reached if product.final[pair] != unlike)
    steps = []
    for level in reversed(levels):
        pair, letter = level[pair]
        steps.append(letter)
    return tuple(reversed(steps))
