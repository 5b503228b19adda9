"""Every statement by its id, in the order of the papers, and the systems that the ledger uses."""

from collections.abc import Iterable
from importlib.resources import files

from psrcheck.errors import InputError, shown, undeclared
from psrcheck.formats.loading import loads
from psrcheck.model.system import System
from psrcheck.statements import estimators, exploration, histories, lengths, splitting
from psrcheck.statements.statement import Statement
from psrcheck.systems import float_reset, grid, machine, paint, ring, tiger

STATEMENTS = {
    statement.id: statement
    for statement in (
        lengths.theorem_1,
        splitting.theorem_2,
        histories.theorem_3,
        lengths.theorem_4,
        splitting.lemma_1,
        histories.lemma_2,
        splitting.single_step,
        splitting.transitivity,
        splitting.lemma_3,
        splitting.lemma_3_repaired,
        lengths.lemma_4,
        lengths.lemma_5,
        lengths.lemma_6,
        lengths.lemma_7,
        lengths.lemma_8,
        lengths.rank_order,
        splitting.safe_split,
        splitting.iterative,
        splitting.appendix_a,
        lengths.nbar_squared,
        estimators.theorem_1,
        estimators.some_test_biased,
        estimators.every_test_biased,
        estimators.theorem_2,
        estimators.variance,
        estimators.variance_bound,
        estimators.theorem_3,
        exploration.combination,
        exploration.exploration_bound,
        exploration.sequence_form,
    )
}


def statement_named(name: str) -> Statement:
    """The statement with this id. The paper's name may be left out where only one paper has the rest."""
    found = [statement for id, statement in STATEMENTS.items() if name in (id, id.partition(".")[2])]
    if len(found) > 1:
        choices = " or ".join(statement.id for statement in found)
        raise InputError(f"both papers have a {shown(name)}; write {choices}", "undeclared")
    if not found:
        raise undeclared("statement", str(name), STATEMENTS)
    return found[0]


def statements_named(names: str | Iterable[str] | None) -> list[Statement]:
    """The statements with these ids, or of the papers `talvitie` and `bowling`. With none, all of them."""
    chosen: dict[str, Statement] = {}
    for name in [names] if isinstance(names, str) else names or STATEMENTS:
        paper = [statement for id, statement in STATEMENTS.items() if id.partition(".")[0] == name]
        chosen |= {statement.id: statement for statement in paper or [statement_named(name)]}
    return list(chosen.values())


def shipped_systems() -> dict[str, System]:
    """The specs inside the package and small built-in systems. No file of the user's can stand in for one."""
    folder = files("psrcheck.statements") / "examples"
    specs = [loads(path.read_text("utf-8")) for path in sorted(folder.iterdir(), key=lambda path: path.name)]
    built = [grid(3), machine(1), tiger(), paint(), float_reset(), *map(ring, range(2, 7))]
    return {system.name: system for system in (*specs, *built)}
