"""What every kind of statement has in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from psrcheck.linalg.automaton import Path
from psrcheck.linalg.field import Number, Vector
from psrcheck.model.partition import Blocks, Partition
from psrcheck.model.rewards import REWARD

if TYPE_CHECKING:
    from psrcheck.lean.section import Section
    from psrcheck.lean.target import LeanTarget


@dataclass(frozen=True)
class Statement:
    """A kind has the name and the version that `checker.KINDS` gives it, and overrides one of the last two methods.

    Its fields are its JSON, and so are those of the named tuple in its field `evidence`, if it needs any. A field
    with a default is left out while it has that, and otherwise needs any later "version" in its metadata.
    """

    kind: ClassVar[str]
    version: ClassVar[int]

    rewards: bool = field(default=False, kw_only=True, metadata={"version": 2})

    def needed_version(self) -> int:
        given = (each for each in fields(self) if getattr(self, each.name) is not each.default)
        return max([self.version, *(int(each.metadata.get("version", 1)) for each in given)])

    def add_theorems(self, section: "Section") -> None:
        raise NotImplementedError

    def beyond_lean(self) -> str | None:
        """What it says, if the general proof in Lean has no theorem for that."""
        return None


class NumberedWord(NamedTuple):
    """A history or test, and its JSON: each action with the number of a block, or with `None` for its reward."""

    path: Path
    steps: list[tuple[int, int | None]]

    def own_data(self) -> object:
        return self.steps


class ListedWords(NamedTuple):
    """Tests whose steps, like those of the statement's evidence, name one of `sets` in place of a block."""

    sets: Blocks
    words: list[NumberedWord]


class StatedOption(NamedTuple):
    """`choices` has each node's distribution. A step that is not among `moves` leaves the node as it is."""

    name: str
    choices: Sequence[Vector]
    moves: list[tuple[int, int, int, int]]
    until: list[int]
    steps: int | None


@dataclass(frozen=True)
class AboutTests(Statement):
    """About the set tests of a partition, unless these fields choose others, as those of a `Target` do.

    With `listed` tests there is no such partition, and `rewards` adds just the reward of each action alone.
    """

    listed: ListedWords | None = field(default=None, kw_only=True, metadata={"version": 3})
    test_length: int | None = field(default=None, kw_only=True, metadata={"version": 3})
    options: list[StatedOption] | None = field(default=None, kw_only=True, metadata={"version": 3})
    discount: Number | None = field(default=None, kw_only=True, metadata={"version": 3})

    def beyond_lean(self) -> str | None:
        return "what is predicted of options" if self.options else None

    def lean_target(self, section: "Section", interest: Partition | None) -> "LeanTarget":
        from psrcheck.lean.target import LeanTarget

        listed = [word.path for word in self.listed.words] if self.listed else ()
        return LeanTarget(section, interest, self.rewards, listed, self.test_length)


@dataclass(frozen=True)
class AboutInterest(AboutTests):
    """About the set tests and the refinements of `interest` or, if that is `None`, about all tests and partitions."""

    interest: Partition | None

    def needed_version(self) -> int:
        return super().needed_version() if self.interest else 3


def numbered(paths: Iterable[Path], blocks: Blocks | None = None) -> list[NumberedWord]:
    """Words over some blocks, or over single observations if there are none."""
    number = {block: k for k, block in enumerate(blocks or ())}

    def seen_number(seen: tuple[int, ...]) -> int | None:
        return None if seen == REWARD else number[seen] if blocks else seen[0]

    return [NumberedWord(path, [(a, seen_number(seen)) for a, seen in path]) for path in paths]
