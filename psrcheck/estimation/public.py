from psrcheck.estimation.blindness import check_blindness
from psrcheck.estimation.combination import combine
from psrcheck.estimation.enumeration import Counts
from psrcheck.estimation.exploration import explore
from psrcheck.estimation.joint import policy_probability
from psrcheck.formats.policy_arguments import policy
from psrcheck.formats.targets import load_targets

__all__ = [
    "Counts",
    "check_blindness",
    "combine",
    "explore",
    "load_targets",
    "policy",
    "policy_probability",
]
