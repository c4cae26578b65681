"""Reading a query's text, finding the tables in it, and editing it in place."""
