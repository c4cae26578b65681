"""Frozen types, errors, settings and file plumbing that every other package shares."""
