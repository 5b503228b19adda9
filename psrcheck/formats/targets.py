"""Reading the targets of exploration from a CSV file."""

import csv
import io
from pathlib import Path

from psrcheck.errors import InputError, located, shown, undeclared
from psrcheck.estimation.exploration import Target
from psrcheck.formats.files import read_text

TARGET_FILE_BYTES = 16 * 2**20
_COLUMNS = ("history", "test", "variance")


def load_targets(path: str | Path) -> list[Target]:
    """Targets for `explore` from a CSV file with the column `test`, and optionally `history` and `variance`.

    An empty history is the start, and an empty variance means that there is no earlier estimate.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "targets.csv")
    ...     _ = path.write_text("history,test,variance\\nalpha 1,beta 0,1/400\\n")
    ...     load_targets(path)[0][:3]
    ('alpha 1', 'beta 0', '1/400')
    """
    text = read_text(path, limit=TARGET_FILE_BYTES)
    # No column's name holds a separator, so the header shows which one is in use.
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [(f"{path}:{reader.line_num}", [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        message = (
            f"the line is not valid CSV ({error}); put a cell that has quotes in quotes, and double its own"
        )
        raise InputError(message, "syntax", f"{path}:{reader.line_num}") from error
    rows = [(place, cells) for place, cells in rows if any(cells)]
    if len(rows) < 2:
        raise InputError(
            "there is no target; write the header history,test and a row for each", "missing", str(path)
        )
    with located(rows[0][0]):
        header = _header(rows[0][1])
    return [_target(header, cells, place) for place, cells in rows[1:]]


def _header(cells: list[str]) -> list[str]:
    header = [cell.casefold() for cell in cells]
    if "test" not in header:
        raise InputError(
            f'the header {shown(",".join(cells))} has no column "test"; begin the file with '
            "the line history,test,variance",
            "syntax",
        )
    for name in filter(None, header):
        if name not in _COLUMNS:
            raise undeclared("column", name, _COLUMNS)
        if header.count(name) > 1:
            raise InputError(f"the column {shown(name)} appears twice; keep one", "duplicate")
    return header


def _target(header: list[str], cells: list[str], place: str) -> Target:
    for index, cell in enumerate(cells):
        if cell and not any(header[index : index + 1]):
            message = f"{shown(cell)} is in no column; write a decimal with a point, and quote other commas"
            raise InputError(message, "syntax", place)
    row = dict(zip(header, cells, strict=False))
    if not row.get("test"):
        raise InputError("the test is empty; give one in the column test", "missing", place)
    return Target(row.get("history"), row["test"], row.get("variance"), place)
