"""Results as plain data for JSON: rationals become strings, and words lists of steps."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import singledispatch
from typing import Any

from psrcheck.linalg.field import number_text
from psrcheck.model.partition import Partition
from psrcheck.model.system import Repair


@singledispatch
def as_data(value: object) -> Any:
    """The JSON form of a result or of any part of one. A type with a form of its own registers it."""
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, str):
        return str(value)
    if is_dataclass(value):
        entries = ((f.name, f.metadata.get("json"), getattr(value, f.name)) for f in fields(value))
        return {
            name: as_data(entry)
            for name, rule, entry in entries
            if rule != "never" and not (rule == "unless-none" and entry is None)
        }
    if isinstance(value, Mapping):
        return {str(key): as_data(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(entry) for entry in value]
    return number_text(value)


@as_data.register
def _(partition: Partition) -> Any:
    return as_data(partition.blocks)


@as_data.register
def _(repair: Repair) -> Any:
    return as_data(repair._asdict())
