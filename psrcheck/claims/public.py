from psrcheck.claims.checking import check

__all__ = ["check"]
