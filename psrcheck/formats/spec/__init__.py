"""Specs: psrcheck's own format, in YAML or JSON."""

VERSION = 1
