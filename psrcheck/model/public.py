from psrcheck.model.system import System

__all__ = ["System"]
