"""Read-only access to a warehouse, within time and cost limits."""
