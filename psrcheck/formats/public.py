from psrcheck.formats.loading import load, loads

__all__ = ["load", "loads"]
