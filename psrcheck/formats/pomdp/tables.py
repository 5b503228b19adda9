"""The labels, start and tables of a `.pomdp` file, built a statement at a time."""

import math
import re
from array import array
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from itertools import compress
from typing import Any

from psrcheck import limits
from psrcheck.errors import InputError, LimitError, located, shown
from psrcheck.formats.joint_matrices import Matrices, declared_rows, multiply_tables, revealing
from psrcheck.formats.pomdp.syntax import (
    CellLines,
    Names,
    PomdpStatement,
    TokenError,
    at_token,
    bad_token,
    is_index,
    is_name,
    refuse_punctuation,
    signed_numbers,
)
from psrcheck.formats.pomdp.wildcard_table import Fill, Layer, Pattern, WildcardTable
from psrcheck.formats.probabilities import Probabilities
from psrcheck.linalg.field import Matrix, Vector, number_text
from psrcheck.model.policy import uniform_choice

_AXIS_NAMES = {
    "T": ("action", "state", "next-state"),
    "O": ("action", "next-state", "observation"),
    "OO": ("action", "state", "next-state", "observation"),
    "R": ("action", "state", "next-state", "observation"),
}
_PROBABILITY = re.compile(r"[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")
SIGNED_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
END_OF_BODY = "#"
"""No statement holds this, since comments are gone."""
_LIMITS = {"states": limits.STATES, "actions": limits.ACTIONS, "observations": limits.OBSERVATIONS}


@contextmanager
def within(statement: PomdpStatement, source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        line = statement.line_of(error.token) if isinstance(error, TokenError) else statement.line
        error.place = f"{source}:{line}"
        raise


class TableReader:
    def __init__(self, preamble: dict[str, PomdpStatement], source: str, numbers: Probabilities) -> None:
        self.source, self.numbers = source, numbers
        self.is_mdp = "observations" not in preamble
        self.states = states = self._names(preamble, "states")
        self.actions = actions = self._names(preamble, "actions")
        self.observations = seen = states if self.is_mdp else self._names(preamble, "observations")
        self.declared = f"{source}:{preamble['states'].line}"
        with located(self.declared):
            limits.require_shape(len(states), len(actions), len(seen))
        self.axes = {
            "T": (actions, states, states),
            "O": (actions, states, seen),
            "OO": (actions, states, states, seen),
            "R": (actions, states, states) if self.is_mdp else (actions, states, states, seen),
        }
        self.tables = {key: WildcardTable(len(self.axes[key][-1])) for key in ("T", "O", "OO")}
        self._is_positive: dict[str, bool] = {}
        self._rewards: set[str] = set()
        # Text takes far less room than the tables that it stands for.
        self.reward_bodies, self.reward_lines = StringIO(), array("I")
        self.start = uniform_choice(len(states))
        if "start" in preamble:
            with within(preamble["start"], source):
                self.start = self._start(preamble["start"])
        self._reset = {i: number_text(value) for i, value in self.start.items()}

    def _names(self, preamble: dict[str, PomdpStatement], key: str) -> Names:
        if key not in preamble:
            message = f'the file has no "{key}:" before its tables; add a count or a list of names'
            raise InputError(message, "missing", f"{self.source}:1")
        with within(preamble[key], self.source):
            return Names(key[:-1], preamble[key].body.split(), _LIMITS[key])

    def _start(self, statement: PomdpStatement) -> Vector:
        tokens, count = statement.body.split(), len(self.states)
        if statement.keyword == "start":
            if tokens == ["uniform"]:
                return uniform_choice(count)
            # With one state, "1" is its probability and "0" its index.
            one_index = len(tokens) == 1 and is_index(tokens[0]) and (count > 1 or not tokens[0].strip("0"))
            if not one_index and not (tokens and is_name(tokens[0])):
                _require_count("start", tokens, count)
                return self.numbers.row(self._cells(tokens), "the start distribution", statement.line)
        listed = {self.states.number(token) for token in tokens}
        if None in listed:
            raise bad_token("*", 'has no meaning in "start"; list the states, or write "start: uniform"')
        excluding = statement.keyword.endswith("exclude")
        chosen = [i for i in range(count) if (i in listed) != excluding]
        if not chosen:
            raise InputError('"start" leaves no state to start in; keep at least one', "missing")
        return dict(zip(chosen, uniform_choice(len(chosen)).values(), strict=True))

    def _positive(self, token: str) -> bool:
        """Whether a token, which must be a probability, is more than 0."""
        if token not in self._is_positive:
            if not _PROBABILITY.fullmatch(token):
                refuse_punctuation(token)
            try:
                positive = bool(self.numbers.value(token))
            except LimitError:
                raise
            except InputError as error:
                raise at_token(token, error) from None
            if not _PROBABILITY.fullmatch(token):
                raise bad_token(
                    token, "is not allowed in .pomdp; write a decimal like 0.25, with no sign", "number"
                )
            self._is_positive[token] = positive
        return self._is_positive[token]

    def _cells(self, tokens: Sequence[str]) -> dict[int, str]:
        return {column: token for column, token in enumerate(tokens) if self._positive(token)}

    def read(self, statement: PomdpStatement | CellLines) -> None:
        """Take in what follows the preamble."""
        if isinstance(statement, PomdpStatement):
            with within(statement, self.source):
                self._read_statement(statement)
        elif not self._read_cells(statement):
            for each in statement.statements():
                self.read(each)

    def _read_statement(self, statement: PomdpStatement) -> None:
        keyword, _, line = statement
        if keyword not in self.axes:
            raise InputError(f'"{keyword}:" comes after the tables begin; move it before them', "syntax")
        if self.is_mdp and keyword in ("O", "OO"):
            raise InputError(f'"{keyword}:" needs observations; declare them with "observations:"', "missing")
        axes = self.axes[keyword]
        fields, values = fields_of(statement, len(axes))
        if keyword == "R" and not self._rewards.issuperset(values):
            values = signed_numbers(values)
        open_axes = axes[len(fields) :]
        if open_axes or len(values) != 1:
            self._refuse_wrong_form(keyword, fields, values)
        pattern = tuple(map(Names.number, axes, fields))
        if keyword == "R":
            self._check_rewards(values, open_axes)
            self.reward_bodies.write(statement.body + END_OF_BODY)
            self.reward_lines.append(line)
        elif open_axes:
            self._read_rows(statement, pattern, values, open_axes)
        else:
            if len(values) != 1:
                _require_count(keyword, values, 1)
            positive, column = self._positive(values[0]), pattern[-1]
            if column is None:
                self.tables[keyword].set_row(pattern[:-1], values[0] if positive else {}, line)
            else:
                self.tables[keyword].set_cells([(pattern[:-1], column, values[0], line)])

    def _read_cells(self, lines: CellLines) -> bool:
        """Take in all the lines at once. If any is unusual or wrong, take in none, and say so."""
        keywords, actions, rows, columns, texts = lines.fields()
        if self.is_mdp and "O" in keywords:
            return False
        states, names = self.states.numbers, {key: self.axes[key][-1].numbers for key in "TO"}
        try:
            patterns = [(self.actions.numbers[a], states[i]) for a, i in zip(actions, rows, strict=True)]
            numbers: list[Any] = [names[key][name] for key, name in zip(keywords, columns, strict=True)]
            for text in dict.fromkeys(texts):
                self._positive(text)
        except (KeyError, InputError):
            return False
        places = range(lines.line + 1, lines.line + 1 + len(texts))
        for key in set(keywords):
            cells = zip(patterns, numbers, texts, places, strict=True)
            self.tables[key].set_cells(compress(cells, map(key.__eq__, keywords)))
        return True

    def _refuse_wrong_form(self, keyword: str, fields: list[str], values: list[str]) -> None:
        """Refuse a statement that gives one value after too few names or too many, and show the right form."""
        axes = self.axes[keyword]
        open_axes = axes[len(fields) :]
        given = [*fields, *values]
        if not values and not open_axes and not _is_value(fields[-1]):
            return
        if len(open_axes) > 2:
            fault = "needs a state"
        elif not values or (_is_one_number(values) and math.prod(map(len, open_axes)) > 1):
            fault = "has too few names for one value"
        elif keyword == "R" and self.is_mdp and not open_axes and values[0] == "*":
            fault = 'names an observation, and the file has no "observations:"'
        else:
            return
        form = f"{keyword}: {' : '.join(_AXIS_NAMES[keyword][: len(axes)])} value"
        message = f'{shown(f"{keyword}: " + " : ".join(fields))} {fault}; write "{form}", with * for any'
        if keyword == "R" and len(values) <= 1 and len(given) > 1 and SIGNED_NUMBER.fullmatch(given[-1]):
            names = [*given[:-1], *["*"] * len(axes)][: len(axes)]
            example = f"{keyword}: {' : '.join(names)} {given[-1]}"
            message += f", like {shown(example)}"
        if values and 0 < len(open_axes) <= 2:
            message += f", or give exactly {math.prod(map(len, open_axes)):,} numbers"
        raise InputError(message, "syntax" if len(open_axes) > 2 else "shape")

    def _check_rewards(self, values: list[str], open_axes: Sequence[Names]) -> None:
        _require_count("R", values, math.prod(map(len, open_axes)))
        for token in values:
            if token not in self._rewards and not SIGNED_NUMBER.fullmatch(token):
                refuse_punctuation(token)
                raise bad_token(token, "is not a reward; write a number like -1 or 2.5", "number")
            self._rewards.add(token)

    def _read_rows(
        self, statement: PomdpStatement, pattern: Pattern, values: list[str], open_axes: Sequence[Names]
    ) -> None:
        keyword, _, line = statement
        table, is_matrix = self.tables[keyword], len(open_axes) == 2
        width = table.width
        if len(values) == 1 and values[0].isalpha():
            words: dict[str, Fill] = {"uniform": f"1/{width}"}
            if keyword == "T":
                words.update({"identity": None} if is_matrix else {"reset": self._reset})
            if values[0] not in words:
                raise bad_token(
                    values[0], f"cannot stand here; give numbers or {' or '.join(map(shown, words))}"
                )
            table.set_row((*pattern, None) if is_matrix else pattern, words[values[0]], line)
        elif is_matrix:
            _require_count(keyword, values, len(self.states) * width)
            for i, row_line in enumerate(statement.lines_of(len(pattern), width)):
                table.set_row((*pattern, i), self._cells(values[i * width : (i + 1) * width]), row_line)
        else:
            _require_count(keyword, values, width)
            table.set_row(pattern, self._cells(values), line)

    def matrices(self, placeholders: Container[int]) -> tuple[Matrices, tuple[Matrix, ...]]:
        """Count the tables, then build them and check their rows. Also give the rows of `O` that were declared.

        Those that stand on the lines `placeholders` were not.
        """
        actions, count = range(len(self.actions)), len(self.states)
        pairs = [(a, i) for a in actions for i in range(count)]
        moving = self._counted("T", pairs)
        emitting = [] if self.is_mdp else self._counted("O", pairs)
        moves = [self._row("T", pair, layers) for pair, layers in zip(pairs, moving, strict=True)]
        special, plain = (
            self._special(pairs, moves, emitting) if self.tables["OO"].layers else ({}, set(pairs))
        )
        if special:  # A row that is given is declared, even if no move uses it.
            given = {pair for pair, layers in zip(pairs, emitting, strict=False) if layers}
            plain |= given - {(a, j) for a, _, j in special}
        if self.is_mdp:
            seen = revealing(count) * len(actions)
        else:
            seen = [
                self._row("O", pair, layers) if pair in plain else {}
                for pair, layers in zip(pairs, emitting, strict=True)
            ]
        transitions, emissions = (
            [rows[a * count : (a + 1) * count] for a in actions] for rows in (moves, seen)
        )
        with located(self.declared):
            matrices = multiply_tables(transitions, emissions, special)
        declared = declared_rows(emissions)
        dropped = [
            pair
            for pair, layers in zip(pairs, emitting, strict=False)
            if layers and layers[-1].line in placeholders
        ]
        for a, j in [*dropped, *((a, j) for a, _, j in special)]:
            declared[a].pop(j, None)
        return matrices, declared

    def _counted(self, keyword: str, rows: Iterable[Sequence[int]]) -> list[list[Layer]]:
        """The layers of each row, provided that all their cells are within the limit."""
        table, found, cells = self.tables[keyword], [], 0
        for row in rows:
            found.append(table.covering(row))
            cells += table.size(found[-1])
            if cells > limits.TABLE_CELLS:
                with located(f"{self.source}:{found[-1][0].line}"):
                    limits.require_cells(cells)
        return found

    def _special(
        self, pairs: list[tuple[int, int]], moves: list[Vector], emitting: list[list[Layer]]
    ) -> tuple[dict[tuple[int, int, int], Vector], set[tuple[int, int]]]:
        """The rows of `OO` for the moves that can occur, and the rows of `O` that the other moves use."""
        table, special, plain, cells = self.tables["OO"], {}, set(), 0
        with located(self.declared):
            limits.require_within(sum(map(len, moves)), limits.TABLE_ROWS, 'transitions in a file with "OO"')
            triples = [(a, i, j) for (a, i), row in zip(pairs, moves, strict=True) for j in row]
            for (a, i, j), layers in zip(triples, self._counted("OO", triples), strict=True):
                if not layers:
                    plain.add((a, j))
                    continue
                below = [] if layers[0].filled else emitting[a * len(self.states) + j]
                cells += table.size(below)
                limits.require_cells(cells)
                special[a, i, j] = self._row("OO", (a, i, j), layers, below)
        return special, plain

    def _row(
        self, keyword: str, row: Sequence[int], layers: list[Layer], below: Sequence[Layer] = ()
    ) -> Vector:
        table = self.tables[keyword]
        cells = table.cells(layers, row[-1])
        if below:
            cells = table.cells(below, row[-1]) | cells
        states = " : ".join([self.states.labels[i] for i in row[1:]])
        name = f'row "{keyword}: {self.actions.labels[row[0]]} : {states}"'
        if not layers:
            raise InputError(
                f"{name} is never given; add probabilities that sum to 1", "missing", self.declared
            )
        line = max([layer.line for layer in layers])
        try:
            return self.numbers.row(cells, name, line)
        except InputError as error:
            error.place = f"{self.source}:{line}"
            raise


def _is_value(token: str) -> bool:
    """Whether a token is a number that cannot be an index."""
    return bool(SIGNED_NUMBER.fullmatch(token)) and not is_index(token)


def _is_one_number(values: list[str]) -> bool:
    return len(values) == 1 and bool(SIGNED_NUMBER.fullmatch(values[0]))


def fields_of(statement: PomdpStatement, most: int) -> tuple[list[str], list[str]]:
    """The names between a statement's colons, and the values that follow."""
    *parts, last = statement.body.split(":", most)
    fields = " ".join(parts).split()
    values = last.split()
    if len(fields) != len(parts) or not values or ":" in last or not all(map(str.strip, parts)):
        found = shown(" ".join(f"{statement.keyword}:{statement.body[:200]}".split()))
        raise InputError(
            f"{found} is malformed; give up to {most} names with colons between, then values", "syntax"
        )
    # With all of its fields, a statement may have a colon before its value.
    if len(fields) < most:
        if values[0] in ("+", "-"):
            values = signed_numbers(values)
        fields.append(values.pop(0))
    return fields, values


def _require_count(keyword: str, values: Sequence[str], count: int) -> None:
    if len(values) == count:
        return
    for token in values:
        if not SIGNED_NUMBER.fullmatch(token):
            refuse_punctuation(token)
            raise bad_token(
                token,
                'is not a number; separate numbers by spaces, end a keyword with a colon, and begin a comment with "#"',
            )
    raise InputError(f'"{keyword}:" has {len(values):,} numbers here; give exactly {count:,}', "shape")
