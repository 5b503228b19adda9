"""The plain data of a spec as YAML or JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from psrcheck.escapes import printable

_PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
_RESOLVER: Any = yaml.resolver.Resolver()


def yaml_text(data: Any) -> str:
    """YAML for text, lists and dicts, with innermost collections on one line."""
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(explicit=False)]
    ending = [yaml.DocumentEndEvent(explicit=False), yaml.StreamEndEvent()]
    stream = (event for part in (events, _events(data, {}), ending) for event in part)
    return printable(yaml.emit(stream, Dumper=yaml.CBaseDumper, width=106, allow_unicode=True))


def _events(node: Any, scalars: dict[str, yaml.Event]) -> Iterator[yaml.Event]:
    if not isinstance(node, dict | list | tuple):
        yield _scalar(node, scalars)
        return
    is_mapping = isinstance(node, dict)
    children = [part for pair in node.items() for part in pair] if isinstance(node, dict) else node
    is_flat = not any(isinstance(child, dict | list | tuple) for child in children)
    yield (yaml.MappingStartEvent if is_mapping else yaml.SequenceStartEvent)(
        None, None, True, flow_style=is_flat
    )
    for child in children:
        if is_flat:
            yield _scalar(child, scalars)
        else:
            yield from _events(child, scalars)
    yield yaml.MappingEndEvent() if is_mapping else yaml.SequenceEndEvent()


def _scalar(value: object, scalars: dict[str, yaml.Event]) -> yaml.Event:
    """Quote what other readers would change, like `no` and `01`. The emitter quotes what syntax needs."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if text not in scalars:
        is_text = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)).endswith(":str")
        is_bare = is_text or text in ("true", "false") or bool(_PLAIN_NUMBER.fullmatch(text))
        # Only double quotes can hold the escapes that `yaml_text` adds.
        style = None if printable(text) == text else '"'
        scalars[text] = yaml.ScalarEvent(None, None, (is_bare, True), text, style=style)
    return scalars[text]


def json_text(data: dict[str, Any]) -> str:
    """JSON with a line for each key, edge and claim."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    parts = []
    for key, value in data.items():
        if key in ("edges", "claims") and value:
            parts.append(f'  "{key}": [\n    ' + ",\n    ".join(map(encode, value)) + "\n  ]")
        else:
            parts.append(f'  "{key}": {encode(value)}')
    return printable("{\n" + ",\n".join(parts) + "\n}\n")
