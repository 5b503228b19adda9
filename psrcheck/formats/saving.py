"""Saving a system as YAML, JSON or `.pomdp`, or as LaTeX for a paper."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from psrcheck import limits
from psrcheck.arguments import typed
from psrcheck.errors import InputError, located, shown, undeclared
from psrcheck.escapes import visible
from psrcheck.formats.latex_matrices import to_latex_matrices
from psrcheck.formats.outputs import replacing
from psrcheck.formats.registry import WRITTEN_SUFFIXES, Format, format_of
from psrcheck.formats.spec.text import yaml_text
from psrcheck.formats.spec.writing import spec_data
from psrcheck.model.linear_model import LinearModel, ModelLike, model_of
from psrcheck.model.system import System
from psrcheck.report.result import Result

_LONG_NUMBER = re.compile(r"(?<![0-9.])[0-9.]{100,}")


@dataclass(frozen=True, kw_only=True)
class Saved(Result):
    """A written model. `exact` is false if its states, labels or numbers had to change.

    `notes` says how they changed, and what was left out.
    """

    output: str
    format: str
    exact: bool
    notes: tuple[str, ...]

    def as_text(self) -> str:
        headline = f"wrote {visible(self.output)}" + (
            "" if self.exact else ", which does not hold the model exactly"
        )
        return "\n".join([headline, *(f"  {note}" for note in self.notes)])


@typed
def dumps(system: ModelLike) -> str:
    """The YAML spec of a system, which `loads` reads back.

    >>> from psrcheck.systems import even
    >>> print(dumps(even()), end="")
    psrcheck: 1
    name: even
    description: Between two 0s the number of 1s is even.
    states: [A, B]
    observations: [0, 1]
    initial: {A: 2/3, B: 1/3}
    edges:
    - [A, A, 0, 1/2]
    - [A, B, 1, 1/2]
    - [B, A, 1, 1]
    """
    return yaml_text(spec_data(model_of(system)))


def written_format(path: str | Path, *, is_linear: bool) -> Format:
    """The format that a path's suffix names, if it can hold the model."""
    suffix, form = Path(path).suffix.lower(), format_of(path)
    if form is None or suffix not in WRITTEN_SUFFIXES:
        raise undeclared("suffix", suffix, WRITTEN_SUFFIXES, str(path))
    if is_linear and not form.is_spec:
        message = f"a {suffix} file holds probabilities, and this is a linear model; write .yaml or .json"
        raise InputError(message, "linear-model", str(path))
    return form


@typed
def save(system: ModelLike, path: str | Path, *, inputs: Iterable[str | Path] = ()) -> Saved:
    """Write a system in the format that the suffix names: `.yaml`, `.yml`, `.json`, `.pomdp` or `.tex`.

    YAML and JSON hold everything exactly. For `.pomdp`, the result's `notes` say what changed or was left
    out. A `.tex` file holds `to_latex_matrices`, and cannot be loaded.
    The file is written whole or not at all, and never over one of `inputs`.

    >>> import tempfile
    >>> from psrcheck.systems import tiger
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(tiger(), f"{folder}/tiger.pomdp").exact
    True
    """
    model = model_of(system)
    if Path(path).suffix.lower() == ".tex":
        with replacing(path, inputs=inputs) as temporary:
            temporary.write_bytes(to_latex_matrices(model).encode())
        return Saved(output=str(path), format="latex", exact=True, notes=())
    form = written_format(path, is_linear=isinstance(model, LinearModel))
    assert form.write
    with replacing(path, inputs=inputs) as temporary, located(str(path)):
        text, exact, notes = form.write(model)
        if isinstance(model, System) and model.unchosen_rewards:
            names = ", ".join(map(shown, model.unchosen_rewards[:20]))
            exact, notes = False, [*notes, f"The rewards were left out: choose one of {names} with --reward."]
        data = text.encode(errors="backslashreplace")
        # A file that could not be read back is not written.
        limits.require_within(len(data), limits.FILE_BYTES, "bytes")
        digits = max(map(len, _LONG_NUMBER.findall(text)), default=0)
        limits.require_within(digits, limits.DIGITS, "digits in a number", "use simpler numbers")
        temporary.write_bytes(data)
    return Saved(output=str(path), format=form.name, exact=exact, notes=tuple(notes))
