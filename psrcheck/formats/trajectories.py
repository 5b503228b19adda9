"""Trajectory files: CSV with the columns trajectory, action and observation, and a row for each step.

Spaces around a cell do not count. An apostrophe guards a label that would otherwise lose its outer
spaces or become a spreadsheet formula, and one more guards a label that already looks guarded.
"""

import csv
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from psrcheck.budget import tick
from psrcheck.errors import InputError, located, shown
from psrcheck.formats.files import replacing
from psrcheck.limits import require_within
from psrcheck.model.system import HMM_ACTIONS

COLUMNS = ("trajectory", "action", "observation")
LINES_ABOVE_HEADER = 100
LABEL_CHARACTERS = 100_000
_LINE_CHARACTERS = 2**24
_SEPARATORS = ",;\t|"
_NEEDS_FRONT_GUARD = re.compile(r"'*[=+\-@\s]").match
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]').search

LabelledStep = tuple[str, str]


class Piece(NamedTuple):
    """`steps[i, t]` is the action and observation of trajectory `first + i` at time `offset + t`."""

    first: int
    offset: int
    steps: NDArray[np.int32]


def cell_of(label: str) -> str:
    """A label as a CSV cell.

    >>> print(*map(cell_of, ["01", "=1+1", "'=x", "'tis", " a ", "a,b"]))
    01 '=1+1 ''=x 'tis ' a ' "a,b"
    """
    front = "'" if _NEEDS_FRONT_GUARD(label) else ""
    back = "'" if label.rstrip("'")[-1:].isspace() else ""
    text = front + label + back
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES(text) else text


def _label_of(cell: str) -> str:
    text = cell.strip()
    front = text.startswith("'") and bool(_NEEDS_FRONT_GUARD(text))
    back = text.rstrip("'")[-1:].isspace()
    return text[front : len(text) - back]


def write_trajectories(
    path: str | os.PathLike[str], actions: Sequence[str], observations: Sequence[str], pieces: Iterable[Piece]
) -> None:
    """Write trajectories, numbered from 1."""
    longest = max(map(len, (*actions, *observations)))
    require_within(longest, LABEL_CHARACTERS, "characters in a label", "shorten it")
    action_cells = np.array([f",{cell_of(label)}," for label in actions], dtype=object)
    observation_cells = np.array([f"{cell_of(label)}\n" for label in observations], dtype=object)
    with replacing(os.fspath(path)) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(COLUMNS) + "\n")
        for first, _, steps in pieces:
            cells = np.empty((*steps.shape[:2], 3), dtype=object)
            cells[..., 0] = np.array([str(first + i + 1) for i in range(len(steps))], dtype=object)[:, None]
            cells[..., 1] = action_cells[steps[..., 0]]
            cells[..., 2] = observation_cells[steps[..., 1]]
            for part in np.array_split(cells.ravel(), 1 + longest // 20):
                file.write("".join(part.tolist()))


def read_steps(
    path: str | os.PathLike[str], number: Callable[[LabelledStep], int]
) -> Iterator[tuple[bool, int]]:
    """For each row, whether it starts a trajectory, and its step's `number`, which is asked for once."""
    name = os.fspath(path)
    try:
        # The ids seen so far go to a temporary database, which spills to disk in place of growing.
        with open(name, encoding="utf-8-sig", newline="") as file, closing(sqlite3.connect("")) as ids:
            ids.execute("CREATE TABLE ids (id BLOB PRIMARY KEY, line INTEGER) WITHOUT ROWID")
            yield from _Reader(name, file, ids).steps(number)
    except OSError as error:
        message = f"cannot read the file ({error.strerror}); check the path and its permissions"
        raise InputError(message, "file", name) from error
    except sqlite3.OperationalError as error:
        message = f"cannot keep track of the ids ({error}); make room in the temporary folder"
        raise InputError(message, "file", name) from error
    except UnicodeDecodeError as error:
        message = f"byte 0x{error.object[error.start]:02x} is not UTF-8; save the file as CSV in UTF-8"
        raise InputError(message, "encoding", name) from error


class _Reader:
    def __init__(self, name: str, file: TextIO, ids: sqlite3.Connection) -> None:
        self.name, self.ids = name, ids
        lines = iter(partial(file.readline, _LINE_CHARACTERS), "")
        with located(name):
            self.above, separator, self.header = _find_header(lines)
        self.rows: Any = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

    @property
    def line(self) -> int:
        return int(self.above + self.rows.line_num)

    def fault(self, message: str) -> InputError:
        return InputError(message, "data", f"{self.name}:{self.line}")

    def steps(self, number: Callable[[LabelledStep], int]) -> Iterator[tuple[bool, int]]:
        at_id, at_seen = self.header.index("trajectory"), self.header.index("observation")
        at_action = self.header.index("action") if "action" in self.header else at_seen
        width, current = len(self.header), None
        known: dict[tuple[str, str], int] = {}
        begun: list[tuple[bytes, int]] = []
        try:
            for count, row in enumerate(self.rows):
                if not count % 2**14:
                    self.record(begun)
                    tick(f"read {count:,} rows")
                if len(row) != width:
                    row = self.fitted(row)
                trajectory, cells = row[at_id].strip(), (row[at_action], row[at_seen])
                if not trajectory or cells not in known:
                    if not "".join(row).strip():
                        continue
                    step = self.labels(row)
                    with located(f"{self.name}:{self.line}"):
                        known[cells] = number(step)
                if starts := trajectory != current:
                    current = trajectory
                    begun.append((trajectory.encode(), self.above + self.rows.line_num))
                yield starts, known[cells]
        except csv.Error as error:
            raise self.fault(f"the row is not valid CSV ({error}); check its double quotes") from error
        self.record(begun)

    def fitted(self, row: list[str]) -> list[str]:
        width = len(self.header)
        if "".join(row[width:]).strip():
            raise self.fault(
                f"the row has {len(row)} cells and the header {width}; name every column, and put double "
                "quotes around a label that holds the separator"
            )
        return row[:width] + [""] * (width - len(row))

    def labels(self, row: list[str]) -> LabelledStep:
        cells = {"action": HMM_ACTIONS[0], **dict(zip(self.header, row, strict=True))}
        for column in COLUMNS:
            if not cells[column].strip():
                filled = shown(",".join(row).strip(","))
                raise self.fault(f"the row {filled} has no {column}; fill in that cell or remove the row")
        if all(cells[column].strip().casefold() == column for column in COLUMNS if column in self.header):
            raise self.fault("the header appears again; remove it, and see that the ids below it are new")
        return _label_of(cells["action"]), _label_of(cells["observation"])

    def record(self, begun: list[tuple[bytes, int]]) -> None:
        """Move ids, each with the line where it began, to the database. None may be there already."""
        before = self.ids.total_changes
        try:
            self.ids.executemany("INSERT INTO ids VALUES (?, ?)", begun)
        except sqlite3.IntegrityError as error:
            key, line = begun[self.ids.total_changes - before]
            (first,) = self.ids.execute("SELECT line FROM ids WHERE id = ?", (key,)).fetchone()
            raise InputError(
                f"trajectory {shown(key.decode())} began on line {first} and returns after another; sort the "
                "rows by trajectory and then by time, or give each trajectory its own id",
                "data",
                f"{self.name}:{line}",
            ) from error
        begun.clear()


def _find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line number, its separator, and its names in lower case."""
    nearest: list[str] = []
    for count, line in zip(range(1, LINES_ABOVE_HEADER + 2), lines, strict=False):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:LABEL_CHARACTERS]], delimiter=separator, skipinitialspace=True))
            names = [cell.strip().casefold() for cell in cells]
            # Beside other columns, a missing `action` is more likely misnamed than meant.
            if set(COLUMNS) <= set(names) or set(names) - {""} == {"trajectory", "observation"}:
                for column in COLUMNS:
                    if names.count(column) > 1:
                        raise InputError(f'the header has two columns "{column}"; rename one', "data")
                return count, separator, names
            nearest = max(nearest, names, key=lambda found: len(set(found) & set(COLUMNS)))
    missing = " or ".join(f'"{column}"' for column in COLUMNS if column not in nearest)
    cause = (
        f"the header {shown(','.join(nearest))} has no column {missing}" if nearest else "there is no header"
    )
    raise InputError(f"{cause}; start the file with the line {','.join(COLUMNS)}", "data")
