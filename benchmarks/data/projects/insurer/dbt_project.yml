name: harborline
version: "1.4.0"
profile: harborline
model-paths: [models]
models:
  harborline:
    +materialized: table
    staging:
      +materialized: view
