"""Checks that need no language model: on a candidate, and later on a saved file."""
