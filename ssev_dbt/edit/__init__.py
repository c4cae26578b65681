"""`edit`: the smallest change to an existing model, and what it does to the data."""
