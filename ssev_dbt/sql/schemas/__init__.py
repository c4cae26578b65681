"""Schemas as text: a reader for each kind of `--schema` file, and the DDL that prompts show."""
