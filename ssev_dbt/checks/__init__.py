"""Checks that find mistakes in a query, with no language model. One module a check."""
