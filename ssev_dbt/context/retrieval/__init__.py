"""Choosing the tables and columns that a question calls for."""
