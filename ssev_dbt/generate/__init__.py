"""From a question to a voted answer. Start at `solve`."""
