"""The tokens, statements and declared names of Cassandra's `.pomdp` format."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from psrcheck import limits
from psrcheck.errors import InputError, shown, undeclared

PREAMBLE = ("discount", "values", "states", "actions", "observations")
_RESERVED = frozenset(
    (
        *PREAMBLE,
        "T",
        "O",
        "R",
        "uniform",
        "identity",
        "reward",
        "cost",
        "start",
        "include",
        "exclude",
        "reset",
    )
)
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_COMMENT = re.compile(r"#[^\n]*")
_HEAD = re.compile(rf"\s(T|OO?|R|{'|'.join(PREAMBLE)}|start(?:\s+include|\s+exclude)?)\s*:")
_CELL = r"\n[TO] *+: *+[\w-]++ *+: *+[\w-]++ *+: *+[\w-]++ ++[0-9.]++ *+\r?"
_CELL_LINES = re.compile(rf"({_CELL}(?:{_CELL}){{2,999}})(?=\n\s*+[TOR] *:)", re.ASCII)
_TOKEN = re.compile(r"[^\s:]+")
_SIGN = re.compile(r"(?<=[0-9.])(?=[+-])|(?<=[+-]) ")


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and text not in _RESERVED


def is_index(text: str) -> bool:
    return text.isascii() and text.isdigit()


class PomdpStatement(NamedTuple):
    """A keyword, and the text from its colon to the next keyword."""

    keyword: str
    body: str
    line: int

    def line_of(self, token: str) -> int:
        """The line on which `token` first stands."""
        starts = (match.start() for match in _TOKEN.finditer(self.body) if match[0] == token)
        return self.line + self.body.count("\n", 0, next(starts, 0))

    def lines_of(self, first: int, step: int) -> Iterator[int]:
        """The lines of every `step`-th token, from the one with the index `first`."""
        line, position = self.line, 0
        for match in islice(_TOKEN.finditer(self.body), first, None, step):
            line += self.body.count("\n", position, match.start())
            position = match.start()
            yield line


class CellLines(NamedTuple):
    """Lines that each give one cell, like `T: a : i : j 0.5`, as nearly all of a long file do.

    The text begins with the end of the line before, which is `line`.
    """

    text: str
    line: int

    def fields(self) -> list[list[str]]:
        """The keywords, actions, rows, columns and probabilities."""
        tokens = self.text.replace(":", " ").split()
        return [tokens[k::5] for k in range(5)]

    def statements(self) -> Iterator[PomdpStatement]:
        return islice(_statements(self.text, self.line), 1, None)


class TokenError(InputError):
    """A fault in one token of a statement, which may span many lines."""

    token = ""


def at_token(token: str, error: InputError) -> TokenError:
    located = TokenError(error.message, error.code)
    located.token = token
    return located


def bad_token(token: str, message: str, code: str = "syntax") -> TokenError:
    return at_token(token, InputError(f"{shown(token)} {message}", code))


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def signed_numbers(tokens: list[str]) -> list[str]:
    """Rewards or a discount. A sign is a token of its own, so `- 2` is one number and `1-2` is two."""
    return _SIGN.sub(lambda match: "" if match[0] else " ", " ".join(tokens)).split()


def refuse_punctuation(token: str) -> None:
    """Refuse a token that is part of a list as other languages write one."""
    if re.fullmatch("[+-]?[0-9]+,[0-9]+", token):
        message = "has a comma; write the decimal mark as a point, and separate numbers by spaces"
        raise bad_token(token, message, "number")
    for marks, name in ((",", "comma"), (";", "semicolon"), ("[](){}", "bracket"), ("\"'", "quotation mark")):
        if any(mark in token for mark in marks):
            raise bad_token(token, f"has a {name}; remove it, and separate the items by spaces alone")


def statements(text: str) -> Iterator[PomdpStatement | CellLines]:
    """The statements in order. What stands before the first one comes with an empty keyword."""
    # A star is a token even with no space beside it.
    first, *rest = _CELL_LINES.split(" " + without_comments(text).replace("*", " * "))
    yield from _statements(first, 1)
    line = 1 + first.count("\n")
    for cells, others in zip(rest[::2], rest[1::2], strict=True):
        yield CellLines(cells, line)
        line += cells.count("\n")
        yield from islice(_statements(others, line), 1, None)
        line += others.count("\n")


def _statements(text: str, line: int) -> Iterator[PomdpStatement]:
    keyword, head, body = "", 0, 0
    for match in _HEAD.finditer(text):
        start = match.start(1)
        # OO is not reserved, so after a colon it is a name.
        if match[1] == "OO" and text[max(head, start - 200) : start].rstrip().endswith(":"):
            continue
        yield PomdpStatement(keyword, text[body:start], line)
        line += text.count("\n", head, start)
        keyword, head, body = match[1], start, match.end()
    yield PomdpStatement(keyword, text[body:], line)


class Names:
    """The states, actions or observations: a count or a list of names. Indices work with either."""

    def __init__(self, kind: str, tokens: list[str], limit: int) -> None:
        self.kind = kind
        if len(tokens) == 1 and is_index(tokens[0]):
            count = int(tokens[0].lstrip("0")[:20] or 0)
            limits.require_within(count, limit, f"{kind}s")
            tokens = [str(index) for index in range(count)]
        else:
            limits.require_within(len(tokens), limit, f"{kind}s")
            _require_names(kind, tokens)
        if not tokens:
            raise InputError(
                f"there are no {kind}s; give a count of 1 or more, or a list of names", "missing"
            )
        self.labels = tuple(tokens)
        self.numbers: dict[str, int | None] = {"*": None}
        for index, label in enumerate(tokens):
            self.numbers[label] = self.numbers[str(index)] = index

    def __len__(self) -> int:
        return len(self.labels)

    def number(self, token: str) -> int | None:
        """The number of a name or an index, or `None` for the wildcard."""
        if token in self.numbers:
            return self.numbers[token]
        if not is_index(token):
            raise at_token(token, undeclared(self.kind, token, self.labels))
        index = token.lstrip("0") or "0"
        if index not in self.numbers:
            raise bad_token(token, f"is no {self.kind}'s index; use 0 to {len(self) - 1}", "undeclared")
        return self.numbers[index]


def _require_names(kind: str, tokens: list[str]) -> None:
    if tokens and all(map(is_index, tokens)):
        remedy = f'write "{kind}s: {len(tokens)}", which numbers them from 0 to {len(tokens) - 1}'
        if tokens != [str(index) for index in range(len(tokens))]:
            remedy += f", or begin each with a letter, like {shown(kind[0] + tokens[0])}"
        raise bad_token(tokens[0], f"is a number, which cannot be a name; {remedy}")
    seen = set()
    for token in tokens:
        if token in _RESERVED:
            raise bad_token(token, f"is a keyword; put a colon after it, or rename the {kind}")
        if not is_name(token):
            refuse_punctuation(token)
            raise bad_token(token, 'is not a name; use a letter and then letters, digits, "-" or "_"')
        if token in seen:
            raise bad_token(token, f"is declared twice among the {kind}s; rename one", "duplicate")
        seen.add(token)
