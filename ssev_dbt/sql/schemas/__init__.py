"""Readers for each kind of file that `--schema` takes."""
