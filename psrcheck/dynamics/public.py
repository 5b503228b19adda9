from psrcheck.dynamics.prediction import predict
from psrcheck.dynamics.rank import dimension, set_test_dimension
from psrcheck.dynamics.reachable import beliefs

__all__ = [
    "beliefs",
    "dimension",
    "predict",
    "set_test_dimension",
]
