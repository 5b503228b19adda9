"""YAML and JSON as a tree of text, lists and mappings that remember their lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import yaml

from psrcheck import limits
from psrcheck.errors import InputError, LimitError, located, shown, undeclared


class Items(list[Any]):
    """A list, with the line of each item."""

    __slots__ = ("line", "lines", "source")

    def __init__(self, source: str, line: int) -> None:
        self.source, self.line = source, line
        self.lines: list[int] = []


class Table(dict[str, Any]):
    """A mapping, with the line of each key."""

    __slots__ = ("line", "lines", "source")

    def __init__(self, source: str, line: int) -> None:
        self.source, self.line = source, line
        self.lines: dict[str, int] = {}


Parent: TypeAlias = Items | Table

_TEXT, _LIST, _MAPPING, _END = range(4)
_Event: TypeAlias = tuple[int, str | None, int]
"""The kind, the text of a scalar (`None` where it is left out), and the line."""

_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[^\s,:\[\]{}"]+|[\[\]{}\n]')
_JSON_MARKS = {"[": _LIST, "{": _MAPPING, "]": _END, "}": _END, "null": _TEXT}
_SURROGATE = re.compile("[\ud800-\udfff]")
_YAML_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")


def place(parent: Parent, key: Any = None) -> str:
    """`file:line` of an entry, or of `parent` itself."""
    return f"{parent.source}:{parent.line if key is None else parent.lines[key]}"


def plain(node: Any) -> Any:
    """A node as ordinary text, lists and dicts."""
    if isinstance(node, dict):
        return {key: plain(value) for key, value in node.items()}
    return [plain(value) for value in node] if isinstance(node, list) else node


def entry(parent: Parent, key: Any, kind: Any, wanted: str) -> Any:
    """`parent[key]`, which must be a `kind`. `wanted` describes one to the user."""
    value = parent[key]
    if not isinstance(value, kind):
        name = shown(key) if isinstance(key, str) else f"item {key + 1}"
        found = (
            shown(value) if isinstance(value, str) else "a list" if isinstance(value, list) else "a mapping"
        )
        raise InputError(f"{name} is {found}; write {wanted}", "syntax", place(parent, key))
    return value


def require_keys(table: Table, what: str, required: Iterable[str], optional: Iterable[str] = ()) -> None:
    needed = list(required)
    known = [*needed, *optional]
    for key in table:
        if key not in known:
            raise undeclared("key", key, known, place(table, key))
    for key in needed:
        if key in table.lines and key not in table:
            raise InputError(f'"{key}" has no value; give it one', "no-value", place(table, key))
        if key not in table:
            raise InputError(f'{what} has no "{key}"; add it', "missing", place(table))


def require_separators(text: str) -> None:
    """Bound the number of values in a spec, without parsing it."""
    separators = text.count(",") + text.count("\n")
    limits.require_within(separators, limits.SPEC_SEPARATORS, "commas and lines in a spec")


def read_tree(text: str, source: str, *, is_json: bool = False) -> Any:
    """The one document in `text`, or `None` if it is empty. A top-level key without a value is dropped."""
    with located(source):
        require_separators(text)
    documents = _build((_json_events if is_json else _yaml_events)(text, source), source)
    if len(documents) > 1:
        raise InputError("a second document begins here; keep one in a file", "syntax", place(documents, 1))
    return documents[0] if documents else None


def _build(events: Iterable[_Event], source: str) -> Items:
    documents = Items(source, 1)
    parent: Any = documents
    outer: list[Parent] = []
    key: str | None = None
    for kind, text, line in events:
        node: Any = text
        if kind == _END:
            parent = outer.pop()
            continue
        if kind != _TEXT:
            node = (Items if kind == _LIST else Table)(source, line)
        if type(parent) is Items:
            if node is not None:
                parent.append(node)
                parent.lines.append(line)
            elif outer:
                raise InputError(
                    "a list has an empty item; fill it or remove it", "syntax", f"{source}:{line}"
                )
        elif key is None:
            key = _new_key(parent, node, line)
        else:
            if node is not None:
                parent[key] = node
            elif len(outer) > 1 or ":" in key:
                raise InputError(_valueless(key), "no-value", place(parent, key))
            key = None
        if kind != _TEXT:
            outer.append(parent)
            parent = node
            if len(outer) > limits.NESTING:
                raise _too_deep(f"{source}:{line}")
    return documents


def _too_deep(where: str) -> LimitError:
    return LimitError(f"the nesting is past the limit of {limits.NESTING} levels; flatten it", place=where)


def _new_key(table: Table, key: Any, line: int) -> str:
    if not isinstance(key, str):
        message = "a key is empty, a list or a mapping; write text, in quotes if it has brackets"
        raise InputError(message, "syntax", f"{table.source}:{line}")
    if key in table.lines:
        message = f"the key {shown(key)} is also on line {table.lines[key]}; keep one of them"
        raise InputError(message, "duplicate", f"{table.source}:{line}")
    table.lines[key] = line
    return key


def _valueless(key: str) -> str:
    if ":" in key:
        remedy = f"put a space after the colon: {shown(key.replace(':', ': ', 1))}"
    else:
        remedy = 'give it one, or if a comma cut a value short, use quotes ("1,4|2,5") or a decimal point'
    return f"{shown(key)} is a key with no value; {remedy}"


def _yaml_events(text: str, source: str) -> Iterator[_Event]:
    if bad := _YAML_UNPRINTABLE.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        message = f"YAML does not allow the character U+{ord(bad[0]):04X}; remove it, and save as UTF-8"
        raise InputError(message, "encoding", f"{source}:{line}")
    kinds = {yaml.ScalarEvent: _TEXT, yaml.SequenceStartEvent: _LIST, yaml.MappingStartEvent: _MAPPING}
    parser: Any = yaml.CBaseLoader(text)
    try:
        while (event := parser.get_event()) is not None:
            kind = kinds.get(type(event))
            if kind is None:
                if isinstance(event, yaml.CollectionEndEvent):
                    yield _END, None, 0
                elif isinstance(event, yaml.AliasEvent):
                    raise _markup(f"alias {shown(f'*{event.anchor}')}", event, source)
            elif event.tag or event.anchor:
                found = f"tag {shown(event.tag)}" if event.tag else f"anchor {shown('&' + event.anchor)}"
                raise _markup(found, event, source)
            else:
                given = kind == _TEXT and (event.value or event.style)
                yield kind, event.value if given else None, event.start_mark.line + 1
    except yaml.MarkedYAMLError as error:
        raise _yaml_error(error, text, source) from error


def _markup(found: str, event: Any, source: str) -> InputError:
    message = f"the YAML {found} is not allowed; write the value out, or put a label in quotes"
    return InputError(message, "syntax", f"{source}:{event.start_mark.line + 1}")


def _yaml_error(error: Any, text: str, source: str) -> InputError:
    lines = text.rstrip().split("\n")
    number = min(error.problem_mark.line + 1, len(lines))
    begun = min(error.context_mark.line + 1, number) if error.context_mark else number
    context = f" {error.context} from line {begun}" if begun < number else ""
    line = lines[number - 1]
    if "alias" in (error.context or ""):
        remedy = 'write a star in quotes, as "*"'
    elif "\xa0" in "".join(lines[max(begun - 2, 0) : number]):
        remedy = "replace the no-break space on or above this line with a plain one"
    elif "\t" in line:
        remedy = "indent with spaces, not tabs"
    else:
        remedy = "check the indentation and brackets, and put text with punctuation in quotes"
    message = f"{shown(line.strip())} is not valid YAML ({error.problem}{context}); {remedy}"
    return InputError(message, "syntax", f"{source}:{number}")


def _json_events(text: str, source: str) -> Iterator[_Event]:
    """The standard parser checks the syntax but keeps no lines, so the tokens are then read again."""
    try:
        json.loads(text, parse_int=len, parse_float=len)
    except RecursionError as error:
        raise _too_deep(f"{source}:1") from error
    except json.JSONDecodeError as error:
        near = shown(text[max(error.pos - 20, 0) : error.pos + 20].strip().replace("\n", " "))
        message = f"not valid JSON near {near} ({error.msg}); check the commas, quotes and brackets"
        raise InputError(message, "syntax", f"{source}:{error.lineno}") from error
    line = 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token[0] == '"':
            value = json.loads(token) if "\\" in token else token[1:-1]
            if not value.isascii() and _SURROGATE.search(value):
                message = f"{shown(token)} has half of a surrogate pair; write the whole character"
                raise InputError(message, "encoding", f"{source}:{line}")
            yield _TEXT, value, line
        elif token == "\n":
            line += 1
        elif token in _JSON_MARKS:
            yield _JSON_MARKS[token], None, line
        else:
            yield _TEXT, token, line
