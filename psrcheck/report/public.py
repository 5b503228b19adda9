from psrcheck.report.csv import to_csv
from psrcheck.report.drawing import draw
from psrcheck.report.latex import to_latex

__all__ = ["draw", "to_csv", "to_latex"]
