"""Ports between dialects, with what sqlglot leaves undone: types, changes of meaning, Jinja."""
