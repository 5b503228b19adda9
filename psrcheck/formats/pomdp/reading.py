"""Reading Cassandra's `.pomdp` format. Rewards are checked at once, and averaged only when they are asked for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

from psrcheck.errors import InputError, LimitError, located, require_one_of, shown, undeclared
from psrcheck.formats.emissions import observing_first
from psrcheck.formats.joint_matrices import Matrices
from psrcheck.formats.pomdp.rewards import (
    DISABLED,
    INEXACT,
    NEITHER,
    NO_DISCOUNT,
    NO_REWARDS,
    OBSERVE_FIRST,
    PLACEHOLDER_DISCOUNT,
    UNDECLARED,
    RewardStatements,
)
from psrcheck.formats.pomdp.syntax import (
    CellLines,
    Names,
    PomdpStatement,
    bad_token,
    signed_numbers,
    statements,
    without_comments,
)
from psrcheck.formats.pomdp.tables import END_OF_BODY, SIGNED_NUMBER, TableReader, fields_of, within
from psrcheck.formats.probabilities import Probabilities
from psrcheck.formats.read_options import ReadOptions
from psrcheck.formats.rounding import stated_errors
from psrcheck.linalg.field import Scalar, Vector
from psrcheck.model.numbers import parse_rational
from psrcheck.model.rewards import RewardTable
from psrcheck.model.system import System

_TABLES = ("T", "O", "OO", "R")


def read_pomdp(text: str, source: str, options: ReadOptions) -> System:
    """The system in the text of a `.pomdp` file. Without `observations:`, the state entered is observed.

    Unless the caller decides `observe_first`, such an MDP observes first if it has several start states.
    """
    try:
        return _read_system(text, source, Probabilities(options.rounding), options.observe_first)
    except LimitError:
        raise
    except InputError as error:
        from psrcheck.formats.pomdp.faults import underlying_fault

        if cause := underlying_fault(without_comments(text), source):
            raise cause from error
        raise


def _read_system(text: str, source: str, numbers: Probabilities, observe_first: bool | None) -> System:
    remaining = statements(text)
    preamble: dict[str, PomdpStatement] = {}
    for statement in remaining:
        if isinstance(statement, CellLines) or statement.keyword in _TABLES:
            remaining = chain([statement], remaining)
            break
        with within(statement, source):
            _add_to_preamble(preamble, statement)
    reader = TableReader(preamble, source, numbers)
    for statement in remaining:
        reader.read(statement)
    matrices, emission_rows = reader.matrices(_placeholder_lines(text))
    bodies = reader.reward_bodies.getvalue()
    sign = -1 if "values" in preamble and _value_of(preamble["values"]).startswith("cost") else 1
    rewards = RewardTable(
        partial(_rewards, reader.axes["R"], sign, bodies, reader.reward_lines, matrices, source)
    )
    has_rewards, discount = _declared(text, preamble, bodies)
    system = System(
        reader.states.labels,
        reader.actions.labels,
        reader.observations.labels,
        reader.start,
        matrices,
        name="" if source in ("<stdin>", "<text>") else Path(source).stem,
        repairs=tuple(reader.numbers.repairs),
        reward_table=rewards if has_rewards else None,
        discount_factor=discount,
        emission_rows=emission_rows,
    )
    for reward in set(re.findall(r"[0-9.]{16,}(?:[eE][+-]?[0-9]{1,3})?", bodies)):
        numbers.note_lone(reward)
    if marked := re.search(rf"{INEXACT}(\S+)", text):
        with located(source):
            system = replace(system, inexact=stated_errors(marked[1]))
    if marked := re.search(rf"{DISABLED}(\S+)", text):
        with located(source):
            require_one_of("observation", marked[1], system.observations)
        system = replace(system, disabled=marked[1])
    if observe_first is None and (reader.is_mdp or OBSERVE_FIRST in text):
        with located(source):
            return observing_first(system, OBSERVE_FIRST in text or None)
    return system


def _placeholder_lines(text: str) -> range:
    """The lines of `O:` that the writer marked as no part of the model."""
    found = re.search(rf"{re.escape(UNDECLARED)}\s*\n((?:O: .*\n)*)", text)
    first = text.count("\n", 0, found.start(1)) + 1 if found else 0
    return range(first, first + found[1].count("\n") if found else 0)


def _declared(text: str, preamble: dict[str, PomdpStatement], bodies: str) -> tuple[bool, Scalar | None]:
    """Whether there are rewards, and the discount. The writer's placeholders count only once they are edited."""
    discount = parse_rational(_value_of(preamble["discount"])) if "discount" in preamble else None
    if len(bodies) < 100 and "".join(bodies.split()) == f"*:*:*:*0.0{END_OF_BODY}":
        if NEITHER in text:
            return False, None if discount == parse_rational(PLACEHOLDER_DISCOUNT) else discount
        if NO_REWARDS in text:
            return False, discount
    return bool(bodies), None if discount == 1 and NO_DISCOUNT in text else discount


def _rewards(
    axes: Sequence[Names], sign: int, bodies: str, lines: Sequence[int], matrices: Matrices, source: str
) -> list[Vector]:
    """Read the `R:` statements again, which are known to be well formed, and average them."""
    number = cache(lambda token: sign * parse_rational(token))
    table = RewardStatements(list(map(len, axes)))
    for body, line in zip(bodies.split(END_OF_BODY), lines, strict=False):
        statement = PomdpStatement("R", body, line)
        fields, values = fields_of(statement, len(axes))
        with within(statement, source):
            table.add(tuple(map(Names.number, axes, fields)), map(number, signed_numbers(values)))
    return table.averaged(matrices)


def _value_of(statement: PomdpStatement) -> str:
    return " ".join(signed_numbers(statement.body.split()))


def _add_to_preamble(preamble: dict[str, PomdpStatement], statement: PomdpStatement) -> None:
    tokens = statement.body.split()
    if not statement.keyword:
        if tokens:
            raise bad_token(tokens[0], 'begins no statement; start a comment with "#", and save as UTF-8')
        return
    key = statement.keyword.split()[0]
    # As in pomdp-solve, the last discount and kind of values count.
    if key in preamble and key not in ("discount", "values") and not _repeats(statement, preamble[key]):
        raise InputError(f'"{key}" is also on line {preamble[key].line}; keep one of them', "duplicate")
    preamble[key] = statement
    value = _value_of(statement)
    if key == "discount" and not (SIGNED_NUMBER.fullmatch(value) and 0 <= parse_rational(value) <= 1):
        raise InputError(f"the discount is {shown(value)}; give one number from 0 to 1", "number")
    if key == "values" and value not in ("reward", "rewards", "cost", "costs"):
        raise undeclared("kind of values", value, ("reward", "cost"))


def _repeats(statement: PomdpStatement, earlier: PomdpStatement) -> bool:
    return (statement.keyword, statement.body.split()) == (earlier.keyword, earlier.body.split())
