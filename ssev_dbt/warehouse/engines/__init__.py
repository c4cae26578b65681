"""One module an engine. Each applies its limits on the handle that dbt opened."""
