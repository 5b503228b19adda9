"""A model as a Lean file defines it."""

import re
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from psrcheck.dynamics.automata import reward_finals
from psrcheck.lean.syntax import NUMBER, STRING, comment, list_of, string, term, value_of
from psrcheck.linalg.dense import dense_row
from psrcheck.linalg.field import Vector
from psrcheck.model.alphabet import Alphabet
from psrcheck.model.linear_model import LinearModel, Model, final_of

_SIZE = "(?:mkRat [0-9]+ [1-9][0-9]*|[0-9]+)"
_RATIONAL = rf"(?:{_SIZE}|Rat\.neg \({_SIZE}\))"
_LABELS = list_of(STRING)
_EDGE = re.compile(rf"^      ⟨({NUMBER}), ({NUMBER}), ({NUMBER}), ({_RATIONAL})⟩", re.MULTILINE)
_ENTRY = rf"\(({NUMBER}), ({_RATIONAL})\)"
MODEL = re.compile(
    rf"-- The model (?P<name>{STRING})\.(?P<linear> It is linear\.)?"
    rf"(?: Only the other model has (?P<foreign>{_LABELS})\.)?\n"
    r"noncomputable def S[0-9]* : System where\n"
    rf"  states := (?P<states>{_LABELS})\n"
    rf"  actions := (?P<actions>{_LABELS})\n"
    rf"  observations := (?P<observations>{_LABELS})\n"
    rf"  initial := (?P<initial>{list_of(_ENTRY)})\n"
    rf"  final := (?P<final>{list_of(_RATIONAL)})\n"
    rf"  rewards := (?P<rewards>{list_of(list_of(_RATIONAL))})\n"
    r"  edges := \[\n(?P<edges>(?:    .*\n)*)"
)


class WrittenModel(NamedTuple):
    """`foreign` are observations that only the model to which it is compared has. They keep the numbers alike.

    An edge is its state, action, observation, target and probability.
    """

    name: str
    is_linear: bool
    states: list[str]
    actions: list[str]
    observations: list[str]
    foreign: list[str]
    initial: Vector
    final: Vector
    rewards: list[Vector]
    edges: list[tuple[int, int, int, int, fmpq]]

    @classmethod
    def of(cls, model: Model, labels: Alphabet, rewards: bool) -> "WrittenModel":
        """With its actions and observations numbered as in `labels`."""
        action = [labels.action_numbers[label] for label in model.actions]
        seen = [labels.observation_numbers[label] for label in model.observations]
        paid = {action[a]: column for (a, _), column in reward_finals(model, rewards).items()}
        return cls(
            model.name,
            isinstance(model, LinearModel),
            list(model.states),
            list(labels.actions),
            list(labels.observations),
            [label for label in labels.observations if label not in model.observation_numbers],
            model.start,
            final_of(model),
            [paid[a] for a in sorted(paid)],
            [(i, action[a], seen[o], j, p) for i, a, j, o, p in model.numbered_edges()],
        )

    @classmethod
    def read(cls, found: re.Match[str]) -> "WrittenModel":
        """From a match of `MODEL`. An edge with no label is left out, so that it is not written back."""
        states, actions, seen = (value_of(found[key]) for key in ("states", "actions", "observations"))
        foreign, linear = value_of(found["foreign"] or "[]"), bool(found["linear"])
        edges = [
            (i, int(a), int(o), int(j), _rational(p))
            for i, row in enumerate(found["edges"].split("\n    ]")[: len(states)])
            for a, o, j, p in _EDGE.findall(row)
            if int(a) < len(actions) and int(o) < len(seen) and int(j) < len(states)
            if seen[int(o)] not in foreign
        ]
        return cls(
            value_of(found["name"]),
            linear,
            states,
            actions,
            seen,
            foreign,
            {int(i): _rational(p) for i, p in re.findall(_ENTRY, found["initial"])},
            _column(found["final"]) if linear else dict.fromkeys(range(len(states)), fmpq(1)),
            list(map(_column, found["rewards"].split("[")[2:])),
            edges,
        )

    def text(self, variable: str) -> str:
        size = len(self.states)
        rows = [f"    [ -- from state {i}, {string(state)}\n" for i, state in enumerate(self.states)]
        for i, a, o, j, p in sorted(self.edges):
            words = f"{string(self.actions[a])} shows {string(self.observations[o])}"
            rows[i] += f"      ⟨{a}, {o}, {j}, {term(p)}⟩,  -- {words} and enters {string(self.states[j])}\n"
        foreign = f" Only the other model has {term(self.foreign)}." if self.foreign else ""
        return "\n".join(
            [
                comment(f"The model {string(self.name)}.{' It is linear.' * self.is_linear}{foreign}"),
                f"noncomputable def {variable} : System where",
                f"  states := {term(self.states)}",
                f"  actions := {term(self.actions)}",
                f"  observations := {term(self.observations)}",
                f"  initial := {term(self.initial)}",
                f"  final := {term(dense_row(self.final, size))}",
                f"  rewards := {term([dense_row(column, size) for column in self.rewards])}",
                "  edges := [",
                ",\n".join(f"{row}    ]" for row in rows) + "]",
            ]
        )

    def as_json(self, partitions: list[list[list[int]]]) -> dict[str, Any]:
        """As a certificate holds it, so that the checker can judge and identify it."""

        def vector(entries: Vector) -> list[tuple[int, str]]:
            return [(i, str(x)) for i, x in entries.items()]

        own = [label for label in self.observations if label not in self.foreign]
        number = {label: o for o, label in enumerate(own)}
        return {
            "name": self.name,
            "states": self.states,
            "actions": self.actions,
            "observations": own,
            "initial": vector(self.initial),
            "edges": [(i, a, j, number[self.observations[o]], str(p)) for i, a, o, j, p in self.edges],
            "partitions": partitions,
            **({"final": vector(self.final)} if self.is_linear else {}),
            **({"rewards": list(map(vector, self.rewards))} if self.rewards else {}),
        }


def _rational(text: str) -> fmpq:
    size = fmpq(*map(fmpz, re.findall("[0-9]+", text)))
    return -size if text.startswith("Rat.neg") else size


def _column(text: str) -> Vector:
    return {i: x for i, found in enumerate(re.findall(_RATIONAL, text)) if (x := _rational(found))}
