"""The sampled studies of both papers, graded by the exact engine."""
