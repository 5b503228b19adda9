"""Checking the arguments of public functions: their types, and counts."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, wraps
from inspect import Parameter, signature
from numbers import Integral, Number, Real
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from psrcheck import limits
from psrcheck.errors import InputError, shown
from psrcheck.watching import watched

P = ParamSpec("P")
R = TypeVar("R")

# What may stand for each type, and its name in a message. NumPy's numbers are registered with `numbers`.
_ACCEPTED: dict[type, tuple[type, str]] = {
    int: (Real, "a whole number"),
    float: (Number, "a number"),
    str: (str, "text"),
    PurePath: (os.PathLike, "a path"),
    Mapping: (Mapping, "a dict"),
    Iterable: (Iterable, "a list"),
    Callable: (Callable, "a function"),  # type: ignore[dict-item]
}
_NAMES = {"HoldsModel": "a result that holds a model"}
_COUNTS = ((int,), (int, NoneType))
_REMEDIES = {"System": "; read one with psrcheck.load"}


def typed(function: Callable[P, R]) -> Callable[P, R]:
    """Make a public function raise `InputError` for an argument that does not have its annotated type."""
    declared = Declared(function)

    @wraps(function)
    def checked(*arguments: P.args, **options: P.kwargs) -> R:
        placed, named = declared.checked(arguments, options)
        return function(*placed, **named)

    return watched(checked)


class Declared:
    """A function's parameters, read once, against which the arguments of each call are checked."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.signature, self._what = signature(function), function.__name__
        parameters = self.signature.parameters.values()
        self._kinds = {each.name: classes_in(each.annotation) for each in parameters}
        self._placed = [each.name for each in parameters if each.kind < Parameter.VAR_POSITIONAL]
        self._more = [each.name for each in parameters if each.kind is Parameter.VAR_POSITIONAL]

    def checked(
        self, arguments: Sequence[Any], options: Mapping[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """The arguments, once each is seen to have its annotated type. The call itself refuses any too many."""
        names = self._placed + self._more * (len(arguments) - len(self._placed))
        placed = [*map(self._value, names, arguments), *arguments[len(names) :]]
        return placed, {name: self._value(name, value) for name, value in options.items()}

    def by_name(self, arguments: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Any]:
        """The same in one dict, for a function without `*arguments` or `**options`."""
        given = dict(zip(self._placed, arguments, strict=False), **options)
        if len(given) < len(arguments) + len(options) or not given.keys() <= self._kinds.keys():
            self.signature.bind(*arguments, **options)  # raises the TypeError
        for name, value in given.items():
            given[name] = self._value(name, value)
        return given

    def _value(self, name: str, value: Any) -> Any:
        """A value with `as_argument`, such as a result that holds a model, says what stands in its place."""
        kinds = self._kinds.get(name)
        if kinds is None or type(value) in kinds or value is self.signature.parameters[name].default:
            return value
        if hasattr(type(value), "as_argument"):
            value = value.as_argument(kinds, self._what)
        value = _converted(value, kinds)
        _require_type(name, value, kinds)
        return value


@cache
def classes_in(annotation: Any) -> tuple[type, ...]:
    """The classes that an annotation allows, without what they hold: `list[int] | None` gives two."""
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        return tuple(kind for part in get_args(annotation) for kind in classes_in(part))
    if origin is Literal:
        return (str,)
    kind = origin or annotation
    return (kind if isinstance(kind, type) and kind not in (Any, Parameter.empty) else object,)


@cache
def _accepted(kind: type) -> tuple[type, str]:
    if kind.__module__.startswith("psrcheck.") and not issubclass(kind, str):
        return kind, _NAMES.get(kind.__name__, f"a {kind.__name__}")
    return next(
        (entry for base, entry in _ACCEPTED.items() if issubclass(kind, base)), (kind, f"a {kind.__name__}")
    )


def _converted(value: Any, kinds: tuple[type, ...]) -> Any:
    """What plainly stands for an allowed type, as that type: `1e3`, a Series of values, or `progress=False`."""
    if object in kinds:
        return value
    if getattr(value, "shape", None) == () and isinstance(value, Iterable) and hasattr(value, "item"):
        value = value.item()
    if kinds in _COUNTS and isinstance(value, float) and value.is_integer():
        return int(value)
    if (
        Mapping in kinds
        and Iterable not in kinds
        and not isinstance(value, Mapping)
        and hasattr(value, "items")
    ):
        return dict(value.items())
    is_nothing = isinstance(value, int | str | list | tuple) and not value
    return None if is_nothing and kinds in ((Callable, NoneType), (Mapping, NoneType)) else value


def _require_type(name: str, value: object, kinds: tuple[type, ...]) -> None:
    if bool in kinds:
        # NumPy's and SymPy's booleans equal Python's, and are not subclasses of them.
        if value is None or (not isinstance(value, Iterable) and value in (True, False)):
            return
        kinds = tuple(kind for kind in kinds if kind is not bool)
    is_fractional = kinds in _COUNTS and isinstance(value, float) and math.isfinite(value)
    if not is_fractional and any(isinstance(value, _accepted(kind)[0]) for kind in kinds):
        return
    wanted = " or ".join(dict.fromkeys(_accepted(kind)[1] for kind in kinds if kind is not NoneType))
    remedy = "".join(_REMEDIES.get(kind.__name__, "") for kind in kinds) if isinstance(value, str) else ""
    what = (
        shown(value) if isinstance(value, str | Number | None) else f"a value of type {type(value).__name__}"
    )
    message = f"{name} is {what}, which is not {wanted or 'True or False'}{remedy}"
    raise InputError(message, "number" if kinds[:1] == (int,) else "invalid")


def read_count(
    value: object,
    what: str,
    most: int | None = None,
    remedy: str = "use fewer",
    *,
    least: int = 1,
    code: str = "number",
) -> int:
    """A whole number from `least` to `most`. `what` is a plural such as "samples", or a name such as "the seed"."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        subject = what if what.startswith("the ") else f"the number of {what}"
        raise InputError(f"{subject} is {shown(value)}; give a whole number, {least} or more", code)
    if most is not None:
        limits.require_within(int(value), most, what, remedy)
    return int(value)


def require_bounds(least: int = 0, **bounds: float | None) -> None:
    """Refuse a bound on a search that is not a whole number. `None` and infinity are no bound."""
    for name, bound in bounds.items():
        if bound is not None and bound != math.inf:
            whole = int(bound) if bound % 1 == 0 else bound
            read_count(whole, f"the {name.replace('_', ' ')}", least=least, code="invalid")
