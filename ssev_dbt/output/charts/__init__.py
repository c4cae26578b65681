"""Chooses a chart for a result, and draws it as text or as an image."""
