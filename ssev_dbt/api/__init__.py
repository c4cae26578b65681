"""The Python API: one object, and behind it one module a command."""
