"""What sqlglot leaves undone in a port: types, changes of meaning, and Jinja."""
