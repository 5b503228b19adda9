"""How results show themselves in Python. The model layer imports this lazily."""

import pkgutil
from functools import cache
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
