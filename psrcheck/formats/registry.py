"""The formats of model files. A new format is one more entry in `FORMATS`.

Each reader and writer is imported when it is first used, which keeps start-up short.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from psrcheck.errors import undeclared
from psrcheck.formats.read_options import ReadOptions
from psrcheck.model.linear_model import Model, system_of
from psrcheck.model.system import System


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[str, str, ReadOptions], Model]
    """From a text and its name in messages."""
    write: Callable[[Model], tuple[str, bool, list[str]]] | None
    """To a text, whether it holds the model exactly, and notes on what changed or was left out."""
    is_spec: bool = False
    """Whether it holds partitions, policies and claims. Rounded rows and bytes that are not UTF-8 are refused in
    a spec. Other files have their rows repaired, and may have comments in any encoding."""
    unwritten_suffixes: tuple[str, ...] = ()
    """Those of `suffixes` that promise a kind of model which the writer does not keep to."""
    has_variables: bool = False
    """Whether it is a model checker's, which takes `observe` and `reward`. A folder's search skips it."""


def _read_spec(text: str, source: str, options: ReadOptions, *, is_json: bool = False) -> Model:
    from psrcheck.formats.spec.reading import read_spec

    return read_spec(text, source, options, is_json=is_json)


def _read_pomdp(text: str, source: str, options: ReadOptions) -> System:
    from psrcheck.formats.pomdp.reading import read_pomdp

    return read_pomdp(text, source, options)


def _model_checker_format(name: str, *suffixes: str) -> Format:
    def read(text: str, source: str, options: ReadOptions) -> System:
        from psrcheck.formats.prism.reading import read_model

        return read_model(name, text, source, options)

    return Format(name, suffixes, read, None, has_variables=True)


def _write_yaml(system: Model) -> tuple[str, bool, list[str]]:
    from psrcheck.formats.spec.text import yaml_text
    from psrcheck.formats.spec.writing import spec_data

    return _readable_spec(yaml_text(spec_data(system)))


def _write_json(system: Model) -> tuple[str, bool, list[str]]:
    from psrcheck.formats.spec.text import json_text
    from psrcheck.formats.spec.writing import spec_data

    return _readable_spec(json_text(spec_data(system, edges=True)))


def _write_pomdp(system: Model) -> tuple[str, bool, list[str]]:
    from psrcheck.formats.pomdp.writing import pomdp_text

    return pomdp_text(system_of(system, "a .pomdp file"))


def _readable_spec(text: str) -> tuple[str, bool, list[str]]:
    from psrcheck.formats.spec.located_tree import require_separators

    require_separators(text)
    return text, True, []


DEFAULT_FORMAT = Format("yaml", (".yaml", ".yml"), _read_spec, _write_yaml, is_spec=True)
FORMATS = (
    DEFAULT_FORMAT,
    Format("json", (".json",), partial(_read_spec, is_json=True), _write_json, is_spec=True),
    Format("pomdp", (".pomdp", ".mdp"), _read_pomdp, _write_pomdp, unwritten_suffixes=(".mdp",)),
    _model_checker_format("prism", ".prism", ".pm", ".nm"),
    _model_checker_format("jani", ".jani"),
    _model_checker_format("drn", ".drn"),
)
FORMAT_NAMES = tuple(each.name for each in FORMATS)
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
MODEL_SUFFIXES = tuple(suffix for suffix, each in _BY_SUFFIX.items() if not each.has_variables)
SPEC_SUFFIXES = tuple(suffix for suffix, each in _BY_SUFFIX.items() if each.is_spec)
WRITTEN_SUFFIXES = tuple(
    suffix for suffix, each in _BY_SUFFIX.items() if each.write and suffix not in each.unwritten_suffixes
)


def format_of(path: str | Path) -> Format | None:
    """The format that a file's suffix names, in any letter case."""
    return _BY_SUFFIX.get(Path(path).suffix.lower())


def format_named(name: str) -> Format:
    """The format with this name or suffix, in any letter case."""
    key = str(name).lower().removeprefix(".")
    for each in FORMATS:
        if key == each.name or f".{key}" in each.suffixes:
            return each
    raise undeclared("model format", str(name), FORMAT_NAMES)
