from psrcheck.formats.arrays import from_arrays, from_hmmlearn, from_labelled_matrices, from_markov_chain
from psrcheck.formats.loading import load, loads
from psrcheck.formats.writing import dumps, save

__all__ = [
    "dumps",
    "from_arrays",
    "from_hmmlearn",
    "from_labelled_matrices",
    "from_markov_chain",
    "load",
    "loads",
    "save",
]
