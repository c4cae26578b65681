"""Small, sure edits to a user's own SQL."""
