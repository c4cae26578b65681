"""Reads a schema from a file, for people with no dbt project."""
