"""Text, JSON and other renderings of results."""
