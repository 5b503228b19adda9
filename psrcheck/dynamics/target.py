"""What a summary of the history must predict."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from psrcheck import limits
from psrcheck.arguments import require_bounds
from psrcheck.dynamics.automata import aggregated, automaton_of
from psrcheck.dynamics.chosen_tests import ListedTests, OptionTests
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.errors import InputError, shown
from psrcheck.linalg.automaton import Walk
from psrcheck.model.labels import set_text
from psrcheck.model.linear_model import Model
from psrcheck.model.options import TemporalOption
from psrcheck.model.partition import Blocks, Partition, PartitionLike, block_numbers
from psrcheck.model.system import System
from psrcheck.model.words import Letters, Word, WordLike, read_word, word_of

TestsLike: TypeAlias = str | Iterable[WordLike]
"""A list of tests, or their text with semicolons or line breaks between them."""
OptionsLike: TypeAlias = bool | Mapping[Any, Any]
"""Whether the model's options are meant, or other options, written as in a spec."""
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_ONE_TEST = re.compile(rf"(?:{_QUOTED}|[^;\n])+")
_LABEL_OR_SET = re.compile(rf"{_QUOTED}|\{{(?:{_QUOTED}|[^}}])*")


@dataclass(frozen=True)
class Target:
    """The set tests of `partition`, of up to `length` steps or of every length, and with `rewards` those too.

    With `options`, their steps are those options, each with the block in which its outcome lies. With `listed`, the
    tests are just those, and `partition` is only the one that is judged by default.

    The partitions that may be judged are those that refine `ceiling`. `name` is what a verdict calls the tests, and
    `omits_rewards` says that the model has rewards which are not counted.
    """

    partition: Partition
    ceiling: Blocks
    rewards: bool
    length: int | None = None
    listed: tuple[Letters, ...] = ()
    options: Mapping[str, TemporalOption] | None = field(default=None, hash=False)
    name: str = field(default="all tests", compare=False)
    omits_rewards: bool = field(default=False, compare=False)

    @classmethod
    def all_tests(cls, *models: Model, rewards: bool = False) -> "Target":
        """Every test over the first model's observations. Any partition may be judged."""
        labels = models[0].observations
        are_declared = any(isinstance(m, System) and (m.reward_table or m.unchosen_rewards) for m in models)
        whole = (tuple(range(len(labels))),)
        return cls(
            Partition.primitive(labels), whole, bool(rewards), omits_rewards=are_declared and not rewards
        )

    @classmethod
    def of(
        cls,
        system: System,
        rewards: bool = False,
        tests: TestsLike | None = None,
        test_length: int | None = None,
        options: OptionsLike = False,
    ) -> "Target":
        """What a question's arguments ask for. By default, the set tests of interest or, with none, all tests.

        Options that were given as a dict are the system's by now, since `@question` sees to that.
        """
        target = cls.all_tests(system, rewards=rewards)
        if tests is not None:
            if options or test_length is not None:
                other = "the options" if options else "a test length"
                message = f"a list of tests and {other} each say what must be predicted; give one of them"
                raise InputError(message, "usage")
            listed = _read_tests(system, tests)
            partition = system.interest or target.partition
            return replace(target, partition=partition, listed=listed, name=_listed_text(system, listed))
        if system.interest:
            target = target.of_blocks(system.interest, "the tests of interest")
        if test_length is None and not options:
            return target
        require_bounds(1, test_length=test_length)
        length = None if test_length is None or test_length == math.inf else int(test_length)
        return replace(target, length=length, options=system.options if options else None)

    def of_blocks(self, partition: Partition, name: str = "the tests over its blocks") -> "Target":
        """The same target with `partition` in place of its own. The refinements of that may be judged."""
        return replace(self, partition=partition, ceiling=partition.indices, name=name)

    @property
    def is_whole(self) -> bool:
        """Whether it is all the set tests of `partition`."""
        return self.length is None and not self.listed and self.options is None

    @property
    def interest(self) -> Partition | None:
        """The partition that gives both the tests and the ceiling, as in Talvitie et al., if one does."""
        return self.partition if self.partition.indices == self.ceiling and not self.listed else None

    def columns(self, system: System, histories: Blocks | None = None) -> SetTests:
        """The span of the tests' columns. With `histories`, its `rows` are those of their set histories."""
        primitive = automaton_of(system, rewards=self.rewards)
        rows = None if histories is None else Walk(aggregated(primitive, histories))
        blocks, ceiling = self.partition.indices, self.ceiling
        if self.listed:
            return ListedTests(primitive, self.listed, ceiling=ceiling, rows=rows)
        if self.options is not None:
            return OptionTests(system, blocks, self.length, rewards=self.rewards, ceiling=ceiling, rows=rows)
        return SetTests(primitive, blocks, self.length, ceiling=ceiling, rows=rows)

    def judged(self, system: System, refinement: PartitionLike | None) -> Partition:
        """The partition to judge, which defaults to that of the tests. One that is too coarse is refused."""
        partition = self.partition if refinement is None else system.partition(refinement)
        number = block_numbers(self.ceiling)
        for first, *others in partition.indices:
            for o in others:
                if number[o] != number[first]:
                    pair = set_text((system.observations[first], system.observations[o]))
                    raise InputError(
                        f"the partition {shown(partition)} does not refine the partition of interest, which "
                        f"tells {pair} apart; put those in different blocks",
                        "not-a-refinement",
                    )
        return partition

    @property
    def reward_words(self) -> str:
        """What follows a claim about the tests, to say whether it covers the rewards."""
        return (
            " with the rewards" if self.rewards else ", not counting the model's rewards" * self.omits_rewards
        )

    def __str__(self) -> str:
        bound = "" if self.length is None else f" up to {self.length:,}"
        plural = "s" * (self.length != 1)
        if self.options is not None:
            return f"{self.name} made of{bound} option{plural}{self.reward_words}"
        return self.name + (bound and f" of{bound} step{plural}") + self.reward_words


def _read_tests(system: System, tests: TestsLike) -> tuple[Letters, ...]:
    found: dict[Letters, None] = {}
    steps = 0
    for number, test in enumerate(_each_test([tests] if isinstance(tests, str | Word) else tests), 1):
        if not (letters := read_word(system, test)):
            raise InputError(f"test {number} of the list is empty; give it a step, or remove it", "syntax")
        steps += len(letters)
        limits.require_within(steps, limits.WORD_STEPS, "or more steps in a list of tests", "list fewer")
        found[letters] = None
    if not found:
        example = shown(word_of(system, [(0, 0)]))
        raise InputError(f"the list of tests is empty; give at least one, such as {example}", "missing")
    return tuple(found)


def _each_test(items: Iterable[WordLike]) -> Iterator[WordLike]:
    for item in items:
        if not isinstance(item, str):
            yield item
        elif "," in _LABEL_OR_SET.sub("", item):
            raise InputError(
                f'{shown(item)} has a stray ","; put semicolons between tests and spaces between steps, write a set '
                "like {3,6,9}, and put a label with punctuation in double quotes",
                "syntax",
            )
        else:
            yield from filter(None, map(str.strip, _ONE_TEST.findall(item)))


def _listed_text(system: System, tests: tuple[Letters, ...]) -> str:
    text = "; ".join(str(word_of(system, test)) for test in tests[:20])
    if len(text) <= 60 and len(tests) <= 20:
        return f"the test{'s' * (len(tests) > 1)} {text}"
    return "the listed test" if len(tests) == 1 else f"the {len(tests):,} listed tests"
