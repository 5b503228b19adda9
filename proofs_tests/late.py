"""A family whose violation for a and b comes after n² − n + 1 steps, where Lemma 7 allows n² − 1."""

from fractions import Fraction
from itertools import combinations, pairwise

import psrcheck


def pair_tour(n):
    """An HMM with n states whose possible states visit each single state, and then each pair.

    Every move of the tour has an observation of its own. Only at the last pair can both a and b be seen, and
    they lead to the two states of the first pair. The interest tells only `e` from the rest, and so only
    state 0 from the others. The two histories therefore agree until the tour reaches a pair with state 0.
    """
    pairs = sorted(combinations(range(n), 2), key=lambda pair: 0 in pair)
    moves = [(i, i + 1, f"s{i}") for i in range(n - 1)] + [(n - 1, j, "fork") for j in pairs[0]]
    for number, (before, after) in enumerate(pairwise(pairs)):
        moves += [(i, j, f"p{number}") for i, j in zip(before, after, strict=True)]
    moves += [*zip(pairs[-1], pairs[0], "ab", strict=True), (0, 0, "e")]
    share = Fraction(1, 2 * len(moves))
    edges = [(*move, share) for move in moves]
    for i in range(n):
        # Every state enters state 0 with probability 1/2, so no set test sees more than that.
        for target in (0, 1):
            used = sum(source == i and (j > 0) == target for source, j, _ in moves)
            edges.append((i, target, f"rest{i}-{target}", Fraction(1, 2) - used * share))
    observations = list(dict.fromkeys(seen for _, _, seen, _ in edges))
    return psrcheck.loads(
        f"psrcheck: 1\nstates: {list(range(n))}\nobservations: {observations}\ninitial: 0\n"
        f"edges: {[list(map(str, edge)) for edge in edges]}\n"
    ).with_interest("e|*")
