"""Turns a query that works into dbt models, with their docs and tests."""
