from psrcheck.sampling.learning import learn, learn_in_rounds
from psrcheck.sampling.sampler import sample
from psrcheck.sampling.splitting import split

__all__ = ["learn", "learn_in_rounds", "sample", "split"]
