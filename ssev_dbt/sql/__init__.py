"""Everything that reads or writes SQL syntax. Only this package uses sqlglot."""
