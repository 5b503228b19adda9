"""Checks on the options that Python callers pass."""

from enum import StrEnum
from numbers import Integral
from typing import TypeVar

from psrcheck.errors import InputError, shown, undeclared

Choice = TypeVar("Choice", bound=StrEnum)


def require_at_least(least: int, **values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, Integral) or int(value) < least:
            raise InputError(
                f"{name.replace('_', ' ')} is {shown(value)}; give a whole number, {least} or more", "number"
            )


def chosen(choices: type[Choice], value: str, kind: str) -> Choice:
    names = [choice.value for choice in choices]
    if value not in names:
        raise undeclared(kind, str(value), names)
    return choices(value)
