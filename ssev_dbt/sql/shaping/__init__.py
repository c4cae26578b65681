"""Turning a query into dbt models: imports, output names, steps and tests."""
