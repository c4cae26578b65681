"""Checks the files that a project already has."""
