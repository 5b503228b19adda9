"""Observation aggregation after Talvitie, Wolfe and Singh: accuracy, violations and refinement."""
