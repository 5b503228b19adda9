"""Judging the claims that a spec makes."""
