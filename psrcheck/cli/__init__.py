"""The command line. Each command is a function whose docstring is its help, with an example."""
