"""The reports of `check` and `review` for CI. Text from the project or the data stays text."""
