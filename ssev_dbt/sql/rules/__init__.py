"""The guard's rules on what a query may be made of, and may call."""
