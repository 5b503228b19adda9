"""The linear dimension of a JSON spec by SymPy or SageMath: `python peers.py dense|sparse|sage MODEL`.

It does not import psrcheck, so that it runs in SageMath's own environment.
"""

import json
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from typing import Any

Table = dict[int, dict[int, Fraction]]


def read(path: str) -> tuple[int, Table, list[Table]]:
    with open(path, encoding="utf-8") as file:
        spec = json.load(file)
    number = {state: i for i, state in enumerate(spec["states"])}
    matrices: dict[tuple[str, str], Table] = {}
    for source, action, target, seen, value in spec["edges"]:
        matrices.setdefault((action, seen), {}).setdefault(number[source], {})[number[target]] = Fraction(
            value
        )
    start = {number[state]: Fraction(value) for state, value in spec["initial"].items()}
    return len(number), {0: start}, list(matrices.values())


def with_sympy(size: int, start: Table, tables: list[Table], dense: bool) -> Callable[[], int]:
    from sympy import QQ
    from sympy.polys.matrices import DomainMatrix

    def matrix(table: Table, height: int) -> Any:
        entries = {i: {j: QQ(x.numerator, x.denominator) for j, x in row.items()} for i, row in table.items()}
        sparse = DomainMatrix(entries, (height, size), QQ)
        return sparse.to_dense() if dense else sparse

    def closure(seed: Any, maps: list[Any]) -> Any:
        """Breadth first, with one elimination for each level. Rows with new pivots are extended."""
        basis, known, columns = seed, (), list(range(size))
        while True:
            basis, pivots = basis.rref()
            basis = basis.extract(list(range(len(pivots))), columns)
            if len(pivots) in (len(known), size):
                return basis
            frontier = basis.extract([k for k, pivot in enumerate(pivots) if pivot not in known], columns)
            basis, known = basis.vstack(*(frontier * step for step in maps)), pivots

    first, ones = matrix(start, 1), matrix({0: dict.fromkeys(range(size), Fraction(1))}, 1)
    maps = [matrix(table, size) for table in tables]
    return lambda: (closure(first, maps) * closure(ones, [m.transpose() for m in maps]).transpose()).rank()


def with_sage(size: int, start: Table, tables: list[Table]) -> Callable[[], int]:
    import passagemath_combinat  # noqa: F401
    import passagemath_modules  # noqa: F401
    from sage.combinat.recognizable_series import RecognizableSeriesSpace
    from sage.matrix.constructor import matrix
    from sage.modules.free_module_element import vector
    from sage.rings.rational_field import QQ

    def rows(table: Table, height: int) -> list[list[Any]]:
        return [[QQ(str(table.get(i, {}).get(j, 0))) for j in range(size)] for i in range(height)]

    space = RecognizableSeriesSpace(QQ, list(range(len(tables))))
    maps = [matrix(QQ, rows(table, size)) for table in tables]
    series = space(maps, vector(QQ, rows(start, 1)[0]), vector(QQ, [1] * size))
    return lambda: int(series.minimized().dimension())


if __name__ == "__main__":
    peer, model = sys.argv[1], read(sys.argv[2])
    work = with_sage(*model) if peer == "sage" else with_sympy(*model, dense=peer == "dense")
    began = time.perf_counter()
    dimension = work()
    print(json.dumps({"dimension": dimension, "seconds": time.perf_counter() - began}))
