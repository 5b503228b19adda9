"""Immutable systems, partitions, policies, words and results."""
