name: insurance
version: "1.0.0"
config-version: 2
profile: insurance
models:
  +materialized: table
