"""`eval`: accuracy on questions with known SQL."""
