"""Writing certificates from results, and handing them to the checker."""
