"""Questions about the system dynamics matrix: predictions, blocks, rank, PSRs and equivalence."""
