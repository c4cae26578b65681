"""SQL that asks the warehouse about a table's values or a query's rows."""
