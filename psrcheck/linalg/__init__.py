"""Exact linear algebra: number fields, subspaces and the closure."""
