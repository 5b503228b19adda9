"""The exceptions that psrcheck raises. A false property is a result, never an exception."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from psrcheck.escapes import printable, visible


class PsrcheckError(Exception):
    """The base of every exception that psrcheck raises on purpose."""


class InputError(PsrcheckError, ValueError):
    """Bad input. `code` is a stable name for the kind of fault, and `place` is `file:line` when known."""

    def __init__(self, message: str, code: str = "invalid", place: str | None = None) -> None:
        super().__init__(message, code, place)
        self.message = message
        self.code = code
        self.place = place

    def __str__(self) -> str:
        return printable(f"{visible(self.place)}: {self.message}" if self.place else self.message)


class LimitError(InputError):
    """Input that is past one of the stated limits."""

    def __init__(self, message: str, code: str = "limit", place: str | None = None) -> None:
        super().__init__(message, code, place)


class UndecidedError(PsrcheckError):
    """A search was cut short where a plain answer was needed, as in `bool(result)` or `dimension`."""


@contextmanager
def located(place: str | None) -> Iterator[None]:
    """Give `place` to any input error raised in the block that has none yet."""
    try:
        yield
    except InputError as error:
        error.place = error.place or place
        raise


def shown(value: object) -> str:
    """A user's value in quotes, cut to a length that suits a message."""
    text = str(value)
    return visible(f'"{text}"' if len(text) <= 60 else f'"{text[:40]}…{text[-10:]}"')


def undeclared(kind: str, value: str, known: Iterable[str], place: str | None = None) -> InputError:
    """The error for an unknown label or key, with the nearest known one or a few to choose from."""
    from difflib import get_close_matches

    options = list(islice(known, 5000))
    folded = {option[:100].casefold(): option for option in options}
    near = get_close_matches(value[:100].casefold(), folded, n=1)
    if near:
        remedy = f"did you mean {shown(folded[near[0]])}?"
    elif options:
        remedy = "use one of " + ", ".join(map(shown, options[:10])) + (", …" if len(options) > 10 else "")
    else:
        remedy = "none is declared"
    return InputError(f"unknown {kind} {shown(value)}; {remedy}", "undeclared", place)


def require_one_of(kind: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise undeclared(kind, str(value), known)


def log_note(text: str) -> None:
    """Tell the user something that is no part of a result. By default it goes to standard error."""
    import logging

    logging.getLogger("psrcheck").warning("%s", visible(text))
