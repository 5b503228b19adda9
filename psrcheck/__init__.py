"""An exact verifier for POMDPs, HMMs and predictive state representations."""

import pkgutil
from importlib import import_module
from typing import Any

from psrcheck.errors import InputError, LimitError, PsrcheckError, UndecidedError  # noqa: F401

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Until the list of public names is settled, each area lists its own in `<area>/public.py`.
    if not name.startswith("_") and name not in {m.name for m in pkgutil.iter_modules(__path__)}:
        for area in pkgutil.iter_modules(__path__):
            try:
                module = import_module(f"psrcheck.{area.name}.public") if area.ispkg else None
            except ImportError:
                continue
            if name in getattr(module, "__all__", ()):
                return getattr(module, name)
    raise AttributeError(name)
