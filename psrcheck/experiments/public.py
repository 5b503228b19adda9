from psrcheck.experiments.running import experiment
from psrcheck.report.plots import plot_experiment

__all__ = ["experiment", "plot_experiment"]
