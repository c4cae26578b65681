"""From a question to a voted answer."""
