"""Generic answers for systems with parameters, and the conditions under which they are proved."""
