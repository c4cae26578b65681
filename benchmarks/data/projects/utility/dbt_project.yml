name: northvale
version: "1.0.0"
config-version: 2
profile: northvale
model-paths: [models]
models:
  northvale:
    +materialized: table
    staging:
      +materialized: view
