"""The `dbt-ssev` command: a thin front on the Python API."""
