"""Partitions of the observations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from psrcheck.errors import InputError, shown, undeclared
from psrcheck.model.labels import brief, quote, tokens

Members: TypeAlias = tuple[int, ...]
"""The numbers of the labels in one block."""
Blocks: TypeAlias = tuple[tuple[int, ...], ...]
"""A partition by observation numbers. Members, and blocks by their first member, are in increasing order."""


class _LongBlock(tuple[int, ...]):
    """A block is part of a letter, and so of many keys. Python would hash all its members at each look-up."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


def sorted_blocks(groups: Iterable[Iterable[int]]) -> Blocks:
    blocks = map(sorted, groups)
    return tuple(sorted(tuple(block) if len(block) < 32 else _LongBlock(block) for block in blocks))


def block_numbers(blocks: Blocks) -> dict[int, int]:
    """The number of the block that holds each observation."""
    return {o: number for number, block in enumerate(blocks) for o in block}


def leaders(blocks: Blocks | None) -> dict[int, int]:
    """The first member of the block that holds each member."""
    return {member: block[0] for block in blocks or () for member in block}


def refines(fine: Blocks, coarse: Blocks) -> bool:
    """Whether every block of `fine` lies inside one block of `coarse`."""
    number = block_numbers(coarse)
    return all(number[o] == number[block[0]] for block in fine for o in block)


@dataclass(frozen=True, repr=False)
class Partition:
    """A partition of `observations`. Two are equal when their blocks are, whatever the blocks are named.

    >>> Partition.of(["a", "b", "c"], "c,a").blocks
    (('a', 'c'), ('b',))
    """

    observations: tuple[str, ...]
    indices: Blocks
    names: Mapping[tuple[int, ...], str] = field(default_factory=dict, compare=False)

    @classmethod
    def primitive(cls, observations: Sequence[str]) -> "Partition":
        return cls(tuple(observations), singletons(len(observations)))

    @classmethod
    def of(
        cls, observations: Sequence[str], blocks: "PartitionLike", kind: str = "observation"
    ) -> "Partition":
        """Read `1,4|2,5`, a list of blocks, or blocks by name. Observations left out stand alone.

        `kind` is what messages call the labels, which may also be actions.
        """
        if isinstance(blocks, Partition):
            if blocks.observations == tuple(observations):
                return blocks
            blocks = blocks.blocks
        if isinstance(blocks, str):
            blocks = _inline_blocks(blocks, observations)
        if not isinstance(blocks, Iterable):
            raise InputError(f"{shown(blocks)} is not a partition; give text or a list of blocks", "syntax")
        named = blocks.items() if isinstance(blocks, Mapping) else ((None, block) for block in blocks)
        number = {label: o for o, label in enumerate(observations)}
        used: set[int] = set()
        groups, names = [], {}
        for name, members in named:
            block = _block(members, number, used, kind)
            groups.append(block)
            if name is not None:
                names[block] = _block_name(str(name), block, number)
        groups += [(o,) for o in range(len(observations)) if o not in used]
        return cls(tuple(observations), sorted_blocks(groups), names)

    @cached_property
    def blocks(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(self.observations[o] for o in block) for block in self.indices)

    def refines(self, other: "Partition") -> bool:
        """Whether every block lies inside one block of `other`."""
        return refines(self.indices, other.indices)

    def __str__(self) -> str:
        return "|".join(",".join(map(quote, block)) for block in self.blocks)

    def __repr__(self) -> str:
        return f"<Partition {brief(str(self))}>"


PartitionLike: TypeAlias = Partition | str | Iterable[Iterable[object]] | Mapping[str, Iterable[object]]


def _block(members: object, number: Mapping[str, int], used: set[int], kind: str) -> tuple[int, ...]:
    listed = [members] if isinstance(members, str) or not isinstance(members, Iterable) else members
    block = []
    for label in map(str, listed):
        if label not in number:
            raise undeclared(kind, label, number)
        if number[label] in used:
            raise InputError(
                f"{kind} {shown(label)} is listed twice in a partition; keep it in one block", "overlap"
            )
        used.add(number[label])
        block.append(number[label])
    if not block:
        raise InputError("a partition has an empty block; fill it or remove it", "syntax")
    return tuple(sorted(block))


def _block_name(name: str, block: tuple[int, ...], number: Mapping[str, int]) -> str:
    if not name:
        raise InputError("a block has an empty name; give it one", "syntax")
    if name in number and block != (number[name],):
        raise InputError(
            f"block {shown(name)} has an observation's name but is not just that observation; rename it",
            "duplicate",
        )
    return name


def _inline_blocks(text: str, observations: Sequence[str]) -> list[list[str]]:
    blocks: list[list[str]] = [[]]
    shape = ""
    for token in tokens(text):
        shape += "x" if token.is_label else token.text
        if token.is_label:
            blocks[-1].append(token.text)
        elif token.text == "|":
            blocks.append([])
    parts = shape.split("|")
    if parts.count("*") > 1 or any(part != "*" and set(part.split(",")) != {"x"} for part in parts):
        raise InputError(
            f"{shown(text)} is not a partition; write it like 1,4,7|2,5,8 or 3,6,9|*, "
            "with double quotes around a label that has a space or punctuation",
            "syntax",
        )
    if "*" in parts:
        listed = {label for block in blocks for label in block}
        blocks[parts.index("*")] = [label for label in observations if label not in listed]
    return [block for block in blocks if block]


def singletons(count: int) -> Blocks:
    """The partition in which each of `count` observations stands alone."""
    return tuple(zip(range(count)))
