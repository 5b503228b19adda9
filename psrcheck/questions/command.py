"""How a public function is offered on the command line. `cli` builds the parser from this."""

from collections.abc import Callable, Mapping
from inspect import Parameter
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from psrcheck.report.result import Result


class Option(NamedTuple):
    """One argument of a function, as a flag such as `--test-length J`.

    `type` is a Python type or a tuple of the words allowed. The flag is the argument's name with hyphens, and the
    default is the function's, unless they are given here.
    """

    metavar: str
    help: str
    type: Any = str
    least: int | None = None
    most: int | None = None
    flag: str | None = None
    default: Any = Parameter.empty
    positional: bool = False


def switch(help: str, flag: str | None = None) -> Option:
    """A flag that takes no value."""
    return Option("", help, bool, flag=flag)


SHARED_OPTIONS = {
    "interest": Option("P", "The partition of interest: a name, or blocks like '1,4|2,5|*'."),
    "refinement": Option("P", "A partition: a name, or blocks like '1,4|2,5|*'."),
    "rewards": switch("Count the expected rewards among the tests."),
    "tests": Option(
        "'T1; T2'", "Predict exactly these tests, like 'e 3; n 2 e 3'. May be repeated.", list[str]
    ),
    "options": switch("Make the tests of the spec's options, in place of actions."),
    "history": Option("H", "The history so far, like 'n 2 e 3'."),
    "history_length": Option("I", "Histories of up to I steps.", int, least=0),
    "test_length": Option("J", "Tests of up to J steps.", int, least=0),
    "policy": Option("NAME", "A policy of the spec, or uniform."),
    "seed": Option("S", "The seed of the random numbers.", int, least=0),
    "jobs": Option("N", "Work in N local processes.", int, least=1, most=256),
    "scheduler": Option("ADDRESS", "Work on the Dask cluster at this address."),
    "output": Option("FILE", "Save the result here.", Path),
}


class Command(NamedTuple):
    """A function, its help with an example, and those of its `options` that are not shared.

    Each argument of `function` that is not `hidden` becomes a flag, and each system a MODEL. Where the command does
    more than call it, `run` is called in its place, and the arguments that `run` names are added. Two names are
    filled in by the command line: `reader`, which loads further models; and `emit`, which prints a line at once, or is
    `None` if the output is not text.

    `outputs` are the arguments that name files to write. They are checked before the work, may replace nothing that
    the command reads, and are written all or none.

    `status` gives the exit status where the result's verdict does not. A function that `shares_timeout` among
    its parts is given it, and is left to end by itself with what it has decided.
    """

    function: Callable[..., Any]
    help: str
    options: Mapping[str, Option] = MappingProxyType({})
    run: Callable[..., Result] | None = None
    hidden: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ("output",)
    status: Callable[[Any], int | None] | None = None
    shares_timeout: bool = False
