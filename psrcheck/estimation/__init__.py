"""Estimators of predictions from trajectories, blind policies, and exploration."""
