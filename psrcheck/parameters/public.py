from psrcheck.model.families import substitute
from psrcheck.parameters.answers import (
    check_accuracy,
    check_equivalence,
    check_homomorphism,
    check_minimality,
    matrix,
    psr,
    rank,
)
from psrcheck.parameters.estimators import estimator

__all__ = [
    "check_accuracy",
    "check_equivalence",
    "check_homomorphism",
    "check_minimality",
    "estimator",
    "matrix",
    "psr",
    "rank",
    "substitute",
]
