"""A copy of a conjecture that reports its conditions and comparisons to a probe.

The source is compiled twice, as it is and with hooks. A function is replaced by its hooked twin only if its code is
exactly what the first gives, so a file that has changed since it was imported is never trusted. The twin has the
function's own globals and closure. Each call in it passes through a hook too, which is how helpers are reached.
The user's function itself is never changed.
"""

import ast
import linecache
import operator
import sysconfig
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from inspect import getattr_static
from itertools import pairwise
from pathlib import Path
from threading import Lock
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

from psrcheck.search.probes import Probe, Site

Sources: TypeAlias = tuple[tuple[str, str], ...]
"""The name and the text of each file or notebook cell."""

_HOOKS = "\0hooks"
"""A constant that stands for the hooks until the code has been compiled."""
_RELATIONS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
_LIBRARIES = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))

_running: ContextVar[tuple[Probe, Mapping[CodeType, CodeType]] | None] = ContextVar("probe", default=None)
_middle: ContextVar[Any] = ContextVar("middle")
_compiling = Lock()
"""Python's parser can fail if two threads, as of one Dask worker, use it at once."""


def _parts_of(conjecture: object) -> list[Any]:
    """A conjecture, with its wrappers and all that the user's own code in it names, directly or through helpers."""
    parts, seen = [conjecture], {id(conjecture)}
    for part in parts:
        for each in _named_by(part):
            if callable(each) and id(each) not in seen:
                seen.add(id(each))
                parts.append(each)
    return parts


def _named_by(part: object) -> Iterator[object]:
    if isinstance(part, partial | MethodType):
        yield part.func if isinstance(part, partial) else part.__func__
    elif not isinstance(part, FunctionType):
        yield from (getattr_static(part, "__wrapped__", None), getattr_static(type(part), "__call__", None))
    elif _is_own(part.__code__.co_filename):
        names = [name for code in _codes(part.__code__) for name in code.co_names]
        for value in map(part.__globals__.get, names):
            yield from map(vars(value).get, names) if isinstance(value, ModuleType) else [value]
        for cell in part.__closure__ or ():
            with suppress(ValueError):  # A cell may be empty.
                yield cell.cell_contents


@cache
def _is_own(file: str) -> bool:
    return not any(Path(file).is_relative_to(folder) for folder in _LIBRARIES)


def sources_of(conjecture: object) -> Sources:
    """The user's own source of a conjecture and its parts, as far as Python has it."""
    files = (part.__code__.co_filename for part in _parts_of(conjecture) if isinstance(part, FunctionType))
    texts = {name: "".join(linecache.getlines(name)) for name in files if _is_own(name)}
    return tuple((name, text) for name, text in texts.items() if text)


def probed(
    conjecture: Callable[..., object], sources: Sources, probe: Probe, *given: Any, **named: Any
) -> object:
    """What the conjecture returns for these arguments."""
    with _compiling:
        twins = _twins(sources)
    token = _running.set((probe, twins))
    try:
        if isinstance(getattr_static(type(conjecture), "__call__", None), FunctionType):
            conjecture = conjecture.__call__  # type: ignore[operator]
        return _Hooks.callee(conjecture)(*given, **named)
    finally:
        _running.reset(token)


class _Hooks:
    """What hooked code calls. In a thread that it starts there is no probe, and they record nothing."""

    keep = staticmethod(lambda value: (_middle.set(value), value)[1])
    kept = staticmethod(_middle.get)

    @staticmethod
    def callee(function: Any) -> Any:
        kind = type(function)
        if kind is FunctionType and (run := _running.get()) and (code := run[1].get(function.__code__)):
            twin = FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
            twin.__kwdefaults__ = function.__kwdefaults__
            return twin
        if kind is MethodType:
            return MethodType(_Hooks.callee(function.__func__), function.__self__)
        if kind is partial:
            return partial(_Hooks.callee(function.func), *function.args, **function.keywords)
        return function

    @staticmethod
    def ordered(items: Any) -> Any:
        """The order of a set of labels differs from process to process, and would steer each one differently.

        This is the one hook that can change an answer, so the probe is told.
        """
        if type(items) not in (set, frozenset) or not (run := _running.get()):
            return items
        if all(map(operator.is_, listed := sorted(items, key=_stable_text), items)):
            return items
        run[0].is_faithful = False
        return listed

    @staticmethod
    def test(site: Site, value: Any) -> Any:
        if run := _running.get():
            run[0].saw(site, bool(value))
        return value

    @staticmethod
    def compare(site: Site, relation: str, left: Any, right: Any) -> Any:
        result = getattr(operator, relation)(left, right)
        _report(site, relation, result, left, right)
        return result

    @staticmethod
    def close(site: Site, function: Any, left: Any, right: Any, /, *more: Any, **options: Any) -> Any:
        """A call such as `math.isclose` or `numpy.allclose`, which is an equality of floats."""
        result = _Hooks.callee(function)(left, right, *more, **options)
        _report(site, "eq", result, left, right)
        return result


def _stable_text(value: object) -> str:
    """A `repr` that is the same in every process, also for sets within sets."""
    if isinstance(value, frozenset):
        return repr(sorted(map(_stable_text, value)))
    return repr(tuple(map(_stable_text, value)) if isinstance(value, tuple) else value)


def _report(site: Site, relation: str, result: Any, left: Any, right: Any) -> None:
    if run := _running.get():
        with suppress(Exception):  # It may be a formula or a table, and not yet true or false.
            outcome = bool(result.all() if hasattr(result, "all") else result)
            run[0].compared(site, outcome, left, right, relation == ("eq" if outcome else "ne"))


class _Hooking(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self.name = Path(name).name

    def hook(self, name: str, place: ast.expr, *arguments: Any) -> ast.Call:
        given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
        call = ast.Call(ast.Attribute(ast.Constant(_HOOKS), name, ast.Load()), given, [])
        return ast.copy_location(call, place)

    def site(self, node: ast.expr, shown: ast.expr | None = None) -> Site:
        return f"{self.name}:{node.lineno}", ast.unparse(shown or node)

    def condition(self, node: ast.expr) -> ast.expr:
        """An expression whose truth is asked for, with a hook on each part between `and`, `or` and `not`."""
        if isinstance(node, ast.BoolOp):
            node.values = list(map(self.condition, node.values))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self.condition(node.operand)
        elif isinstance(node, ast.Compare) and _is_numeric(node):
            return self.visit_Compare(node)
        elif isinstance(node, ast.Call) and _is_closeness(node):
            return self.visit_Call(node)
        elif not isinstance(node, ast.Constant):
            return self.hook("test", node, self.site(node), self.visit(node))
        return node

    def visit_If(self, node: ast.If | ast.IfExp) -> ast.AST:
        test, node.test = self.condition(node.test), ast.Constant(True)
        self.generic_visit(node)
        node.test = test
        return node

    visit_IfExp = visit_If

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self.hook("ordered", node.iter, node.iter)
        return node

    visit_comprehension = visit_For

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        node.values = [*map(self.condition, node.values[:-1]), self.visit(node.values[-1])]
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if _name_of(node) == "assume" and len(node.args) == 1 and not isinstance(node.args[0], ast.Starred):
            node.args = [self.condition(node.args[0])]
            return node
        site = self.site(node) if _is_closeness(node) else None
        self.generic_visit(node)
        if site:
            hooked = self.hook("close", node, site, node.func, *node.args)
            hooked.keywords = node.keywords
            return hooked
        node.func = self.hook("callee", node.func, node.func)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """In a chain such as a < b < c, the middle term is still computed once."""
        if not _is_numeric(node):
            self.generic_visit(node)
            return node
        terms = [node.left, *node.comparators]
        sites = [
            self.site(node, ast.Compare(one, [relation], [other]))
            for relation, (one, other) in zip(node.ops, pairwise(terms), strict=True)
        ]
        left, links = self.visit(node.left), list[ast.expr]()
        for site, relation, term in zip(sites, node.ops, terms[1:], strict=True):
            right = self.visit(term) if term is terms[-1] else self.hook("keep", term, self.visit(term))
            links.append(self.hook("compare", node, site, _RELATIONS[type(relation)], left, right))
            left = self.hook("kept", term)
        return links[0] if len(links) == 1 else ast.copy_location(ast.BoolOp(ast.And(), links), node)


def _is_numeric(node: ast.Compare) -> bool:
    return all(type(relation) in _RELATIONS for relation in node.ops)


def _name_of(node: ast.Call) -> str | None:
    return getattr(node.func, "attr", None) or getattr(node.func, "id", None)


def _is_closeness(node: ast.Call) -> bool:
    plain = sum(not isinstance(each, ast.Starred) for each in node.args)
    return _name_of(node) in ("isclose", "allclose") and plain > 1


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _linked(code: CodeType) -> CodeType:
    def linked(constant: object) -> object:
        is_hooks = isinstance(constant, str) and constant == _HOOKS
        return _linked(constant) if isinstance(constant, CodeType) else _Hooks if is_hooks else constant

    return code.replace(co_consts=tuple(map(linked, code.co_consts)))


def _compiled(name: str, statements: list[ast.stmt]) -> CodeType:
    return compile(ast.fix_missing_locations(ast.Module(statements, [])), name, "exec", dont_inherit=True)


@lru_cache(maxsize=8)
def _twins(sources: Sources) -> dict[CodeType, CodeType]:
    """The hooked code for the code of each function. A notebook compiles each statement by itself."""
    twins: dict[CodeType, CodeType] = {}
    for name, text in sources:
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            plain, hooked = ast.parse(text).body, _Hooking(name).visit(ast.parse(text)).body
            for part in (slice(None), *(slice(k, k + 1) for k in range(len(plain)))):
                old = list(_codes(_compiled(name, plain[part])))
                new = list(_codes(_linked(_compiled(name, hooked[part]))))
                if list(map(_signature, old)) == list(map(_signature, new)):
                    twins.update(zip(old, new, strict=True))
    return twins


def _signature(code: CodeType) -> tuple[object, ...]:
    return code.co_qualname, code.co_firstlineno, code.co_freevars
