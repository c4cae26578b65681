"""What we hand back: dbt files and reports."""
