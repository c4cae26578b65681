"""Which stored columns a query or a model reads, and where their values go."""
