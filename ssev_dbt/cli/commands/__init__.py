"""One module a command. Each imports the API only when it runs."""
