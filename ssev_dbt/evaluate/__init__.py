"""Measures accuracy on questions with known SQL."""
