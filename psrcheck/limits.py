"""The limits on input that several parts share. `docs/limits.md` lists them all."""

from psrcheck.errors import LimitError

FILE_BYTES = 256 * 2**20
NESTING = 32
DIGITS = 10_000
STATES = 100_000
ACTIONS = 10_000
OBSERVATIONS = 100_000
TABLE_CELLS = 10_000_000
BLOCK_CELLS = 2_000_000
WORD_STEPS = 100_000


def require_within(count: int, limit: int, what: str, remedy: str = "use a smaller model") -> None:
    """Refuse `count` of `what` if that is more than `limit`."""
    if count > limit:
        size = f"{count:,}" if count < 10**18 else "over 10^18"
        raise LimitError(f"{size} {what} is past the limit of {limit:,}; {remedy}")
