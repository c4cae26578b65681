"""Queries and names in plain words."""
