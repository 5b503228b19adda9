"""From the name of a model to a system."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from flint import fmpz

from psrcheck import systems
from psrcheck.errors import InputError, located, shown, undeclared
from psrcheck.formats.files import read_text
from psrcheck.formats.pomdp import read_pomdp
from psrcheck.formats.probabilities import wants_repair
from psrcheck.formats.spec import read_spec
from psrcheck.model.families import substitute
from psrcheck.model.system import System

_FAMILIES: dict[str, Callable[[int], System]] = {
    "grid": systems.grid,
    "machine": systems.machine,
    "ring": systems.ring,
}
_FIXED: dict[str, Callable[[], System]] = {
    "switch": systems.switch,
    "tiger": systems.tiger,
    "paint": systems.paint,
    "float-reset": systems.float_reset,
    "even": systems.even,
    "golden-mean": systems.golden_mean,
}


def load(
    model: str | Path, *, rounding: str | None = None, values: Mapping[str, object] | None = None
) -> System:
    """Read a spec (YAML, or JSON in a `.json` file), a `.pomdp` file, or a built-in system such as `grid:5`.

    An existing file wins over a built-in. `rounding` is `"strict"` or `"repair"`, and says what happens to
    a row within 1e-5 of summing to 1. Specs are strict by default, and `.pomdp` files are repaired. The
    system's `repairs` lists the rows that were changed. `values` fixes parameters, as `substitute` does.

    >>> load("grid:3")
    <System "grid:3": POMDP, 4 actions, 9 states, 9 observations>
    """
    return substitute(_read(model, rounding, values or {}), values or {})


def load_each(
    models: Iterable[str | Path], *, rounding: str | None, values: Mapping[str, object]
) -> Iterator[System]:
    """Each model, with those of `values` that it declares. Some model must declare each."""
    declared: dict[str, object] = {}
    for model in models:
        system, parameters = load_leniently(model, rounding, values)
        declared |= parameters
        yield system
    require_declared(values, declared)


def load_leniently(
    model: System | str | Path, rounding: str | None, values: Mapping[str, object]
) -> tuple[System, Mapping[str, object]]:
    """The model with those of `values` that it declares, and all the parameters that it declares."""
    system = model if isinstance(model, System) else _read(model, rounding, values)
    own = {name: value for name, value in values.items() if name in system.parameters}
    return substitute(system, own), system.parameters


def require_declared(values: Iterable[str], declared: Mapping[str, object]) -> None:
    for name in values:
        if name not in declared:
            raise undeclared("parameter", name, declared)


def _read(model: str | Path, rounding: str | None, values: Mapping[str, object]) -> System:
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"{shown(model)} is not a model's name; give a path or a built-in such as grid:5")
    name = os.fspath(model)
    suffix = Path(name).suffix.lower()
    repair = wants_repair(rounding, "repair" if suffix == ".pomdp" else "strict")
    if not os.path.exists(name) or os.path.isdir(name):
        return _built_in(name)
    if suffix == ".pomdp":
        # Comments may be in any encoding, and everything else is ASCII.
        return read_pomdp(read_text(name, errors="replace"), name, repair=repair)
    return read_spec(read_text(name), name, repair=repair, is_json=suffix == ".json", values=values)


def loads(text: str, *, rounding: str | None = None) -> System:
    """Read a YAML spec from a string.

    >>> loads('''
    ... psrcheck: 1
    ... states: [coin]
    ... observations: [heads, tails]
    ... initial: coin
    ... edges: [[coin, coin, heads, 1/3], [coin, coin, tails, 2/3]]
    ... ''')
    <System: HMM, 1 state, 2 observations>
    """
    return read_spec(text, "<spec>", repair=wants_repair(rounding, "strict"))


def _built_in(name: str) -> System:
    family, _, size = name.partition(":")
    if name in _FIXED:
        return _FIXED[name]()
    if family in _FAMILIES:
        if not re.fullmatch("[0-9]+", size):
            raise InputError(
                f"{shown(name)} needs a whole number as its size; write it like {family}:3", "size"
            )
        with located(name[:40]):
            return _FAMILIES[family](int(fmpz(size)))
    if os.path.isdir(name):
        raise InputError("this is a folder; name one model in it", "file", name)
    if "\n" in name:
        raise InputError(f"{shown(name)} is not a file name; read the text of a spec with loads", "file")
    if "." in name or os.sep in name:
        raise InputError("there is no such file; check the path", "file", name)
    sized = [f"{known}:{size if size.isdigit() else 3}" for known in _FAMILIES]
    raise undeclared("file or built-in system", name, [*sized, *_FIXED])
