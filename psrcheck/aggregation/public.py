from psrcheck.aggregation.accuracy import check_accuracy, check_homomorphism
from psrcheck.aggregation.enumeration import enumerate_violations
from psrcheck.aggregation.lumping import aggregate
from psrcheck.aggregation.minimality import check_minimality
from psrcheck.aggregation.pairs import violations
from psrcheck.aggregation.refinement import refine

__all__ = [
    "aggregate",
    "check_accuracy",
    "check_homomorphism",
    "check_minimality",
    "enumerate_violations",
    "refine",
    "violations",
]
