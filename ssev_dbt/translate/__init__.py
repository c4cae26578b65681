"""Ports a SQL file to another dialect, and keeps its Jinja."""
