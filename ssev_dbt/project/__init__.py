"""The dbt project: its manifest, its profile, the dbt command and stored evidence."""
