"""Text for the studies."""

from psrcheck.experiments.running import Experiment
from psrcheck.report.text import as_text, counted, table

_LEGENDS = {
    "needed": "trajectories from which 90% of runs are exactly accurate",
    "most_blocks": "the peak of the mean number of blocks",
    "error_ratio": "the uniform policy's one-step error over exploration's",
    "data_ratio": "the uniform policy's trajectories over exploration's, for the same error",
    "expectation": "computed exactly",
    "largest_z": "the widest gap between a mean and its expectation, in standard errors",
}


@as_text.register
def _(result: Experiment) -> str:
    names = list(result.summary[0])
    resumed = f", {result.resumed} resumed" if result.resumed else ""
    lines = [
        result.title,
        f"estimates from {counted(result.runs, 'run')} at the {result.size} size, seed {result.seed}{resumed}",
        table([names, *(list(map(_cell, row.values())) for row in result.summary)], "  "),
        *(f"{name}: {_LEGENDS[name]}" for name in names if name in _LEGENDS),
        *(f"wrote {file}" for file in result.files),
    ]
    return "\n".join(lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
