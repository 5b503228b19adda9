"""The search for small counterexamples."""
