"""The text for a saved model."""

from psrcheck.formats.writing import Saved
from psrcheck.report.text import as_text


@as_text.register
def _(saved: Saved) -> str:
    headline = f"wrote {saved.output}" + ("" if saved.exact else ", which does not hold the model exactly")
    return "\n".join([headline, *(f"  {note}" for note in saved.notes)])
