"""Property tests of the papers' mathematics. `pytest proofs_tests --long` tries 30 times as many examples."""

from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

LONG = 30


def pytest_addoption(parser):
    parser.addoption(
        "--long", action="store_true", help="run the property tests at length, with a fresh seed"
    )


@pytest.fixture
def for_all(request):
    """Run `check(system, draw)` on drawn systems, and require that enough of them met its hypotheses.

    `check` asserts what it can, and returns whether the hypotheses were met. Every setting is given here,
    so that no Hypothesis profile matters.
    """
    is_long = request.config.getoption("--long", default=False)

    def run(systems, check, *, examples, least):
        scale, met = LONG if is_long else 1, Counter()

        @settings(
            max_examples=examples * scale,
            derandomize=False,
            database=None,
            deadline=None,
            phases=[Phase.generate, Phase.shrink],
            suppress_health_check=list(HealthCheck),
        )
        @given(systems, st.data())
        def holds(system, data):
            met[bool(check(system, data.draw))] += 1

        (holds if is_long else seed(0)(holds))()
        assert met[True] >= least * scale, f"only {met[True]} of {met.total()} examples met the hypotheses"

    return run
