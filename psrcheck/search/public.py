from psrcheck.search.falsifying import falsify

__all__ = ["falsify"]
