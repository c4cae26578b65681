"""Fixes that need no language model, and the hints for those that do."""
