"""A certificate as it is put together, and its JSON. Each result that has a proof adds its own statements to one."""

import json
from collections.abc import Sequence
from dataclasses import fields
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from flint import fmpz

from psrcheck.budget import tick
from psrcheck.errors import InputError
from psrcheck.linalg.field import number_text
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.first_step import with_first_step
from psrcheck.model.linear_model import LinearModel, Model, system_of
from psrcheck.model.partition import Blocks, Partition
from psrcheck.model.system import System
from psrcheck.model.words import Word
from psrcheck.report.result import Result

if TYPE_CHECKING:
    from psrcheck.proofs.statement import Statement

UNPROVED = {
    **dict.fromkeys(("claim", "minimal", "all", "best"), 1),
    **dict.fromkeys(("reward-error", "window", "no-window", "tolerance", "aggregate", "fewest"), 2),
    **dict.fromkeys(("total", "optimum"), 3),
}
"""What a certificate can record as not proved, and the version of the format that added each."""


class Provable(Result):
    """A result that has a certificate."""

    systems_needed: ClassVar[int] = 1

    def prove(self, about: "ModelDraft", *others: System) -> None:
        """State this result about a model, with its evidence. `others` are any further systems that it is about."""
        raise NotImplementedError

    def add_to(self, draft: "Draft", systems: Sequence[Model]) -> None:
        self.prove(draft.about(systems[0]), *systems[1:])  # type: ignore[arg-type]

    def shipped_proof(self) -> str | None:
        """A Lean file that proves this result as it stands, and takes the place of a draft."""
        return None


class Unproved(NamedTuple):
    model: int
    kind: str
    number: int


class Draft:
    """`notes` tell the user what is left unproved, and `kinds` gives the kind of each note that is in `unproved`."""

    def __init__(self) -> None:
        self.models: list[ModelDraft] = []
        self.statements: list[tuple[ModelDraft, Statement]] = []
        self.unproved: list[Unproved] = []
        self.notes: list[str] = []
        self.kinds: dict[str, str] = {}
        self.json_only: dict[int, str] = {}

    def keep_from_lean(self, note: str) -> None:
        """Leave the last statement to JSON, lest it push a Lean proof past its limits. `note` says what it proves."""
        self.json_only[len(self.statements) - 1] = note

    def about(self, model: Model) -> "ModelDraft":
        if isinstance(model, System):
            model.require_numbers("a certificate")
        self.models.append(ModelDraft(self, with_first_step(model), len(self.models)))
        return self.models[-1]

    def as_json(self) -> dict[str, Any]:
        """The file, in the first version that has all it needs, so that older checkers read as much as they can."""
        versions = (
            *(2 if about.has_rewards or isinstance(about.model, LinearModel) else 1 for about in self.models),
            *(statement.needed_version() for _, statement in self.statements),
            *(UNPROVED[entry.kind] for entry in self.unproved),
        )
        return {
            "psrcheck-certificate": max(versions),
            "models": [about.as_json() for about in self.models],
            "proofs": [about.proof_json(statement) for about, statement in self.statements],
            "unproved": _json(self.unproved),
        }


class ModelDraft:
    """One model of a draft. Its rewards are written only if a statement is about them."""

    def __init__(self, draft: Draft, model: Model, number: int) -> None:
        self.draft, self.model, self.number = draft, model, number
        self.partitions: dict[Blocks, int] = {}
        self.has_rewards = False

    @property
    def system(self) -> System:
        """The model, for a statement that is not valid for a linear one."""
        return system_of(self.model, "this certificate")

    @cached_property
    def modulus(self) -> int:
        """A prime drawn from the model, so that no model can be built to be unlucky for it.

        The checker is sound for any modulus.
        """
        import hashlib

        text = json.dumps(self.as_json() | {"partitions": []})
        seed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:7]) | 1 << 59
        return next(number for number in count(seed) if fmpz(number).is_prime())

    def state(self, statement: "Statement") -> None:
        for part in (self, *vars(statement).values()):
            if isinstance(part, Partition):
                self.partition(part)
            elif isinstance(part, ModelDraft):
                part.has_rewards |= statement.rewards
        self.draft.statements.append((self, statement))

    def leave(self, kind: str, number: int, note: str) -> None:
        """Record something that the result says and the certificate does not prove. `kind` is in `UNPROVED`."""
        self.draft.unproved.append(Unproved(self.number, kind, number))
        self.draft.notes.append(note)
        self.draft.kinds[note] = kind

    def partition(self, partition: Partition) -> int:
        """The number by which statements refer to a partition."""
        if partition.observations != self.model.observations:
            raise InputError(
                "the result is about other observations; give the system that it came from", "usage"
            )
        return self.partitions.setdefault(partition.indices, len(self.partitions))

    def as_json(self) -> dict[str, Any]:
        model = self.model
        return {
            "name": model.name,
            "states": model.states,
            "actions": model.actions,
            "observations": model.observations,
            "initial": _json(model.start),
            **({"final": _json(model.end)} if isinstance(model, LinearModel) else {}),
            "edges": sorted((i, a, j, o, str(p)) for i, a, j, o, p in model.numbered_edges()),
            "partitions": list(self.partitions),
            **({"rewards": _json(list(self.system.reward_columns()))} if self.has_rewards else {}),
        }

    def proof_json(self, statement: "Statement") -> dict[str, Any]:
        tick("writing the certificate")
        keys: dict[str, Any] = {"kind": statement.kind, "model": self.number}
        for each in sorted(fields(statement), key=lambda each: each.metadata.get("version", 1)):
            if (value := getattr(statement, each.name)) is not each.default:
                keys[each.name] = self.partition(value) if isinstance(value, Partition) else _json(value)
        evidence = keys.pop("evidence", {})
        return {"statement": keys, "evidence": evidence}


def _json(value: Any) -> Any:
    """A named tuple is an object, and a dict is a sparse vector."""
    match value:
        case dict():
            return [(i, str(value[i])) for i in sorted(value)]
        case Subspace():
            return _json(value.basis())
        case Word():
            return value
        case _ if hasattr(value, "own_data"):
            return value.own_data()
        case ModelDraft():
            return value.number
        case Fraction():
            return number_text(value)
        case tuple() | list():
            if not hasattr(value, "_fields"):
                return list(map(_json, value))
            defaults, parts = value._field_defaults, value._asdict().items()  # type: ignore[union-attr]
            return {key: _json(part) for key, part in parts if part is not defaults.get(key, ...)}
    return value
