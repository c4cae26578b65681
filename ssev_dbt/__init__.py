"""Ask a question in a dbt project, and get a dbt file that ran."""
