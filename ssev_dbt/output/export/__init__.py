"""Writes the whole result of an answer to a file."""
