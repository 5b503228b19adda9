"""Working from data: drawing trajectories, splitting and learning. Floats here are estimates."""
