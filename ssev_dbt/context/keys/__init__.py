"""Keys and joins that no test declares: suggested by the project, and confirmed on the data."""
