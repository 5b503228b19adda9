"""Ways to get a model from files and arrays, and to write one."""
