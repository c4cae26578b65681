"""Repairing a person's own SQL, for `fix` and `translate`."""
