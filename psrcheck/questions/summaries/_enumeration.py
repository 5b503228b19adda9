"""`violations --enumerate`: the violations themselves, as the paper lists them."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from psrcheck.aggregation.violation_listing import differing_tests, forked_histories
from psrcheck.aggregation.violation_relation import Pair
from psrcheck.arguments import require_bounds
from psrcheck.budget import Progress, budget
from psrcheck.dynamics.rank import Histories
from psrcheck.dynamics.target import OptionsLike, Target, TestsLike
from psrcheck.errors import UndecidedError
from psrcheck.linalg.field import export
from psrcheck.model.partition import PartitionLike
from psrcheck.model.system import System
from psrcheck.model.words import word_of
from psrcheck.questions.runner import question
from psrcheck.questions.summaries._pairs import Violation, read_pair
from psrcheck.report.data import as_data
from psrcheck.report.result import Result, Verdict
from psrcheck.report.table.table import Table
from psrcheck.report.text import counted
from psrcheck.report.witness import WITNESS_ON_ONE_ROW, labelled_test, witness_cells
from psrcheck.watching import note_ended

MAX_LISTED = 100_000
_ATTRIBUTES = (
    "verdict",
    "reason",
    "predicting",
    "count",
    "finished",
    "history_length",
    "test_length",
    "finished_history_length",
)


class Enumeration(Result, Iterator[Violation]):
    """Violations by length of history and then of test. The attributes describe the search so far.

    `history_length` and `test_length` are its bounds. It has covered all histories of up to
    `finished_history_length` steps, and `reason` says why it fell short of the paper's bounds. Its JSON and its
    table finish the search, and list the violations that were not yet taken, up to 100,000 by default.
    """

    def __init__(
        self,
        system: System,
        pair: Pair | None,
        target: Target,
        bounds: tuple[int | None, int | None],
        limit: int | None,
        timeout: float | None,
        progress: Progress | None,
    ) -> None:
        self.history_length, self.test_length = bounds
        self.predicting = str(target)
        self.count = self.finished_history_length = 0
        self.finished = False
        self.is_cut_short = False  # by time or by rounding, rather than by the bounds that were asked for
        self.reason: str | None = "the search has not ended"
        self._system, self._tests, self._pair, self._limit = system, target.columns(system), pair, limit
        self._timeout, self._progress, self._began = timeout, progress, time.monotonic()
        self._ahead: deque[Violation] = deque()  # found, and not yet taken
        self._search = self._beyond_rounding()

    @property
    def verdict(self) -> Verdict:
        if self.count:
            return Verdict.FAILS
        return Verdict.UNKNOWN if self.reason else Verdict.HOLDS

    def __next__(self) -> Violation:
        if not (self._ahead or self._find_one()):
            raise StopIteration
        return self._ahead.popleft()

    def __bool__(self) -> bool:
        """Searches as far as the first violation, which the iterator still gives."""
        if not self.count:
            self._find_one()
        return super().__bool__()

    def __getstate__(self) -> dict[str, Any]:
        """A generator cannot be pickled, so the copy searches again, and passes over what was found."""
        return {**vars(self), "_search": None, "_progress": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._search = islice(self._beyond_rounding(), self.count, None)

    def _find_one(self) -> bool:
        if not (is_found := self._search_on()):
            note_ended(self)
        return is_found

    def _search_on(self) -> bool:
        if self.count == self._limit:
            self.reason = f"the limit of {self._limit:,} was reached"
            return False
        try:
            with budget(self._timeout, self._progress, since=self._began):
                self._ahead.append(next(self._search))
        except UndecidedError as error:
            self.reason, self.is_cut_short = str(error), True
            return False
        except StopIteration:
            return False
        self.count += 1
        return True

    def _beyond_rounding(self) -> Iterator[Violation]:
        from psrcheck.rounding.bounds import doubt, is_beyond_rounding

        is_doubted = False
        for violation in self._violations():
            if not self._system.inexact or is_beyond_rounding(self._system, violation):
                yield violation
            else:
                is_doubted = True
        if is_doubted:
            self.is_cut_short = True
            self.reason = str(
                doubt("those that the rounding of the model's floats could explain are left out")
            )

    def _violations(self) -> Iterator[Violation]:
        primitive, ceiling = self._tests.primitive, self._tests.ceiling
        tests, rows = self._tests, Histories(primitive)
        longest_history = rows.rank() ** 2 - 1
        longest_test = rows.rank(tests.blocks) if tests.is_whole else tests.length or len(tests.closure.words)
        self.history_length = longest_history if self.history_length is None else self.history_length
        self.test_length = longest_test if self.test_length is None else self.test_length
        has_pairs = any(len(block) > 1 for block in ceiling)
        for length in range(1, self.history_length + 1 if has_pairs else 0):
            for test_length in range(1, self.test_length + 1):
                fork = None
                for fork in forked_histories(primitive, ceiling, self._pair, length):
                    histories = word_of(self._system, fork.first), word_of(self._system, fork.second)
                    for test, one, other in differing_tests(tests, fork, test_length):
                        values = export(one), export(other)
                        steps, reward = labelled_test(tests.alphabet(self._system), test)
                        yield Violation(histories, steps, values, fork.step, reward=reward)
                if fork is None:
                    break
            self.finished_history_length = length
        self.finished, self.finished_history_length, self.reason = True, self.history_length, None
        if has_pairs and (self.history_length < longest_history or self.test_length < longest_test):
            self.reason = (
                f"the paper's bounds are {longest_history:,} for histories and {longest_test:,} for tests"
            )

    def remaining(self) -> list[Violation]:
        """Finish the search, and list the violations that were not yet taken."""
        self._limit = max(self.count, MAX_LISTED) if self._limit is None else self._limit
        while self._find_one():
            pass
        return list(self._ahead)

    def as_text(self) -> str:
        found = f"{self.verdict}: {counted(self.count, 'violation')} found for {self.predicting}"
        if self.history_length is None or self.test_length is None:
            return f"{found}; {self.reason}"
        done = f"finished histories up to length {self.finished_history_length:,}"
        done += "" if self.finished else f" of {self.history_length:,}"
        done += f", with tests up to length {self.test_length:,}"
        return f"{found}; {done}" + (f"; {self.reason}" if self.reason else "")

    def own_data(self) -> Any:
        listing = self.remaining()
        return as_data({**{name: getattr(self, name) for name in _ATTRIBUTES}, "violations": listing})

    def as_table(self) -> Table:
        rows = list(map(witness_cells, self.remaining()))
        facts = {"verdict": str(self.verdict), "reason": self.reason}
        return Table(self.as_text(), WITNESS_ON_ONE_ROW, rows, len(rows), facts=facts)

    def __repr__(self) -> str:
        return f"<Enumeration: {self.as_text()}>"

    def _repr_html_(self) -> None:
        """Showing it in a notebook does not run the search."""


@question(has_target=True)
def enumerate_violations(
    system: System,
    *,
    pair: Sequence[object] | None = None,
    interest: PartitionLike | None = None,
    history_length: int | None = None,
    test_length: int | None = None,
    limit: int | None = None,
    tests: TestsLike | None = None,
    options: OptionsLike = False,
    rewards: bool = False,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Enumeration:
    """An iterator over the violations themselves, shortest first (Talvitie et al., 3.3).

    The bounds default to the paper's: histories shorter than n² and tests of up to n̄ steps. The cost is
    exponential in both. Afterwards, its `verdict` is `unknown` if it found nothing short of those bounds.

    >>> import psrcheck
    >>> next(psrcheck.enumerate_violations(psrcheck.load("ring:2"))).histories
    (<Word a a a a b>, <Word a a a a c>)
    """
    require_bounds(history_length=history_length, test_length=test_length, limit=limit)
    target = Target.of(system, rewards, tests, options=options)
    return Enumeration(
        system,
        read_pair(system, target, pair),
        target,
        (history_length, test_length),
        limit,
        timeout,
        progress,
    )
