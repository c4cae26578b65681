"""From the query that won to dbt models: their text, docs, tests and layers."""
