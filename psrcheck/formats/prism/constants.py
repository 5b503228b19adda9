"""The constants that a program leaves open, and the user's values for them."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from psrcheck import limits
from psrcheck.algebra.rational_function import variables
from psrcheck.errors import InputError, shown
from psrcheck.formats.parametric import probabilities_over, read_range
from psrcheck.formats.prism.arithmetic import value_text, whole
from psrcheck.formats.prism.expressions import Expression, literal, number, typed, unset
from psrcheck.formats.probabilities import Probabilities
from psrcheck.formats.read_options import ReadOptions
from psrcheck.linalg.field import number_text
from psrcheck.model.expressions import MAX_PARAMETERS

_WANTED = {"bool": "true or false", "int": "a whole number", "real": "a number such as 0.25 or 1/4"}


class OpenConstants:
    """`values` has an expression for each, and `given` the text of those that were set.

    A real one that is not set is a parameter, and `numbers` reads probabilities over those.
    """

    def __init__(self, kinds: Mapping[str, str | None], options: ReadOptions) -> None:
        """`kinds` has the type of each of the file's constants, or `None` if the file defines it."""
        settings = {str(name): value for name, value in options.values.items()}
        self.values: dict[str, Expression] = {}
        missing, parameters = {}, []
        for name, kind in kinds.items():
            if name in settings:
                self.values[name] = _setting(name, kind, settings[name])
            elif kind == "real":
                parameters.append(name)
            elif kind:
                missing[name] = "true" if kind == "bool" else "3"
        if missing:
            raise unset(missing)
        self.given = {name: value_text(value.evaluate(())) for name, value in self.values.items()}
        self.numbers = numbers_over(parameters, options)
        for name, symbol in zip(parameters, variables(parameters) if parameters else (), strict=True):
            self.values[name] = literal(symbol, name)


def numbers_over(parameters: list[str], options: ReadOptions) -> Probabilities:
    limits.require_within(len(parameters), MAX_PARAMETERS, "parameters", "fix some with --set")
    ranges = {name: read_range(name, (Fraction(0), Fraction(1))) for name in parameters}
    return probabilities_over(ranges, options.rounding, options.values)


def _setting(name: str, kind: str | None, value: object) -> Expression:
    if kind is None:
        raise InputError(
            f"the file gives the constant {shown(name)} a value; remove that to set it here", "constant"
        )
    text = number_text(value).strip().lower()
    with suppress(InputError):
        if text in ("true", "false"):
            return defined(name, kind, literal(text == "true"))
        return defined(name, kind, number(text))
    raise InputError(f"the constant {shown(name)} cannot be {shown(text)}; give {_WANTED[kind]}", "constant")


def defined(name: str, kind: str, value: Expression) -> Expression:
    """The value of a constant, checked against its type."""
    what = f"the constant {shown(name)}"
    if typed(value, what, is_bool=kind == "bool", is_fixed=kind != "real").reads:
        raise InputError(f"{what} depends on a variable; make it a formula", "type")
    if kind == "int":
        whole(value.evaluate(()))
    return value
