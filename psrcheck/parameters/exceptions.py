"""Where in its box a family's answer may differ from the generic one.

Each proof is a product of irreducible polynomials, and an exception is a zero of every proof. So exceptions
lie on the factors that all proofs share, or where the other factors cross. A factor that is linear in some
parameter is then solved, and the question is asked again on it, with one parameter fewer.
"""

from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from psrcheck.budget import tick
from psrcheck.linalg.functions import Polynomial, RationalFunction, used_by
from psrcheck.linalg.signs import never_vanish_together
from psrcheck.parameters.family import Factors, Family
from psrcheck.parameters.questions import Question, Systems

MAX_RESULTANT_DEGREE = 200


class Locus(NamedTuple):
    """Equations whose solutions may be exceptions. `answer` is the generic one there, if that was found."""

    equations: tuple[Polynomial, ...]
    answer: int | None = None


def exceptions(family: Family, question: Question, generic: int) -> Iterator[Locus]:
    """Loci that hold every point in range, off the poles, whose answer is not `generic`."""
    for factor in _cover(family, _proofs(family, question, generic)).values():
        tick(f"examining where {str(factor)[:60]} is 0")
        yield from _on(factor, family, question, generic)


def _on(factor: Polynomial, family: Family, question: Question, generic: int) -> Iterator[Locus]:
    linear = [k for k in used_by(factor) if factor.degrees()[k] == 1]
    if not linear:
        yield Locus((factor,))
        return
    k = min(reversed(linear), key=lambda k: factor.derivative(k).total_degree())
    slope = factor.derivative(k)
    rest = factor - slope * factor.context().gen(k)
    # Solving for the parameter loses the zeros at which the slope vanishes too.
    is_whole = not rest or never_vanish_together([[slope], [rest]], family.box)
    part = family.where(k, RationalFunction(-rest, slope))
    if part is None or next(part.points(tries=400), None) is None:
        is_point = part is None or all(value.constant() is not None for value in part.values)
        if not (is_point and is_whole):
            yield Locus((factor,))
    elif (answer := question.answer(part.systems)) != generic:
        # The polynomials that vanish on a dense part of an irreducible factor vanish on all of it.
        yield Locus((factor,), answer)
    elif not is_whole:
        yield Locus((factor,))
    else:
        for locus in exceptions(part, question, generic):
            yield Locus((factor, *locus.equations), locus.answer)


def _proofs(family: Family, question: Question, generic: int) -> list[Factors]:
    """A few proofs, and for each factor that they share, one without it if the answer is generic there."""
    proofs: list[Factors] = []

    def add(copies: Systems) -> bool:
        """Whether one is never zero, so that no more are needed."""
        for proof in question.proofs(family.systems, copies, generic):
            assert all(proof)
            proofs.append(
                {text: f for text, f in family.live_factors(proof).items() if text not in family.poles}
            )
            if not proofs[-1]:
                return True
        return False

    for copies in family.copies():
        if add(copies) or proofs:
            break
    for text, factor in proofs[0].items():
        for copies in islice(family.copies(on=factor), 1):
            if all(text in proof for proof in proofs) and add(copies):
                return proofs
    return proofs


def _cover(family: Family, proofs: list[Factors]) -> Factors:
    """Factors whose zeros hold every point of the box at which all the proofs vanish."""
    shared = {text: factor for text, factor in proofs[0].items() if all(text in proof for proof in proofs)}
    rests = {
        frozenset(rest): rest
        for proof in proofs
        for rest in [{t: f for t, f in proof.items() if t not in shared}]
    }
    others = sorted(rests.values(), key=lambda rest: sum(factor.total_degree() for factor in rest.values()))
    used = sorted({k for rest in others for factor in rest.values() for k in used_by(factor)})
    # Distinct irreducible polynomials in one variable have no zero in common.
    if not others[0] or len(used) == 1:
        return shared
    if never_vanish_together([list(rest.values()) for rest in others], family.box):
        return shared
    if all(1 in factor.degrees() for factor in others[0].values()):
        return shared | others[0]
    shadows = [
        family.live_factors(map(RationalFunction, _shadow(one, other, used[-1])))
        for one, other in combinations(others[:4], 2)
        if one.keys().isdisjoint(other) and _degree(one) * _degree(other) <= MAX_RESULTANT_DEGREE
    ]
    crossings = _cover(family, shadows) if shadows else others[0]
    return shared | {text: factor for text, factor in crossings.items() if text not in family.poles}


def _degree(factors: Factors) -> int:
    return int(max(factor.total_degree() for factor in factors.values()))


def _shadow(one: Factors, other: Factors, k: int) -> Iterator[Polynomial]:
    """Polynomials without parameter k, one of which is zero wherever both products are."""
    for f, g in product(one.values(), other.values()):
        tick()
        yield f if k not in used_by(f) else g if k not in used_by(g) else f.resultant(g, k)
