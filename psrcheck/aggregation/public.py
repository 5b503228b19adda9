from psrcheck.aggregation.enumeration import enumerate_violations
from psrcheck.aggregation.lumping import aggregate
from psrcheck.aggregation.pairs import violations
from psrcheck.aggregation.refinement import refine

__all__ = [
    "aggregate",
    "enumerate_violations",
    "refine",
    "violations",
]
