# This firm has no business rules.
rules: []
