from psrcheck.dynamics.blocks import matrix
from psrcheck.dynamics.equivalence import check_equivalence
from psrcheck.dynamics.prediction import predict
from psrcheck.dynamics.rank import dimension, rank, set_test_dimension
from psrcheck.dynamics.reachable import beliefs
from psrcheck.dynamics.representation import psr

__all__ = [
    "beliefs",
    "check_equivalence",
    "dimension",
    "matrix",
    "predict",
    "psr",
    "rank",
    "set_test_dimension",
]
