import pytest

from psrcheck.linalg import closure, modular


@pytest.fixture(params=["exact", "modular", "unlucky"])
def arithmetic(request, monkeypatch):
    """Force each branch of the closure. Modulo 5, 7 and 3, vectors often vanish and denominators fail."""
    monkeypatch.setattr(closure, "exact_allowance", lambda maps: None if request.param == "exact" else 0)
    if request.param == "unlucky":
        monkeypatch.setattr(modular, "PRIMES", (5, 7, 3))
