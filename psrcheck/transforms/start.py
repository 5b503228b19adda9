"""A system from another start."""

from dataclasses import replace
from typing import Any

from psrcheck.arguments import typed
from psrcheck.dynamics.prediction import advance, belief_after
from psrcheck.errors import InputError, shown
from psrcheck.formats.arrays.vectors import is_stationary, read_start
from psrcheck.formats.emissions import observing_first
from psrcheck.formats.parametric import probabilities_over
from psrcheck.formats.rounding import Rounding
from psrcheck.linalg.sparse import total
from psrcheck.model.first_step import with_first_step
from psrcheck.model.machines import resumed
from psrcheck.model.system import System
from psrcheck.model.words import WordLike, read_word
from psrcheck.transforms.derived import derived


@typed
def with_start(system: System, initial: Any = None, *, history: WordLike | None = None) -> System:
    """The system started from `initial`, or from the belief after `history`, or after `history` from `initial`.

    `initial` is a state, `"uniform"`, `"stationary"`, or a distribution as a dict or a list. After a history, the
    named policies and memories start in the node that it leads to. A first observation is the first step of a history,
    and is not shown again after one.

    >>> import psrcheck
    >>> psrcheck.with_start(psrcheck.load("even"), history="1").initial
    {'A': Fraction(1, 2), 'B': Fraction(1, 2)}
    """
    if initial is None and history is None:
        raise InputError('give a start, such as "uniform" or a state, or give a history', "usage")
    rule = Rounding("repair")
    numbers = probabilities_over(system.parameters, rule)
    if initial is not None:
        start = read_start(initial, system.states, system.matrices, numbers)
        system = observing_first(rule.marked(replace(system, start=start)), system.observe_first)
    letters = read_word(system, history)
    stepped = with_first_step(system) if letters else system
    policies = {name: resumed(policy, letters) for name, policy in system.policies.items()}
    memories = {name: resumed(memory, letters) for name, memory in system.memories.items()}
    return derived(
        system,
        " restarted",
        divided_by=[
            *numbers.completed(system, is_stationary=is_stationary(initial, system.states)).divisors,
            total(advance(stepped, stepped.start, letters)),
        ],
        notes=[
            f"The {kind} {shown(name)} was left out, since the history does not lead it to one node."
            for kind, machines in (("policy", policies), ("memory", memories))
            for name, machine in machines.items()
            if machine is None
        ],
        start=belief_after(stepped, letters),
        first_rows=stepped.first_rows,
        inexact=system.inexact and system.inexact.after(len(letters)),
        policies={name: policy for name, policy in policies.items() if policy},
        memories={name: memory for name, memory in memories.items() if memory},
    )
