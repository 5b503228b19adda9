"""How results show themselves in Python. The model layer imports this lazily."""

import pkgutil
from functools import cache
from html import escape
from importlib import import_module

from psrcheck import report
from psrcheck.report.text import as_text, printable


@cache
def _register_all() -> None:
    for module in pkgutil.iter_modules(report.__path__):
        import_module(f"{report.__name__}.{module.name}")


def display_text(result: object) -> str:
    _register_all()
    return printable(as_text(result))


def display_repr(result: object) -> str:
    return f"<{type(result).__name__}>"


def display_html(result: object) -> str:
    return f"<pre>{escape(display_text(result))}</pre>"
