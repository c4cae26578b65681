# These run the dbt-ssev on your PATH, which has your dbt and its adapter beside it.
- id: dbt-ssev-check
  name: dbt-ssev check
  description: Check that generated dbt files still compile, run and hold.
  entry: dbt-ssev check --hook
  language: system
  files: \.(sql|ya?ml)$
  require_serial: true

- id: dbt-ssev-check-offline
  name: dbt-ssev check (offline)
  description: Check generated dbt files against the manifest and the catalog, with no warehouse.
  entry: dbt-ssev check --hook --offline
  language: system
  files: \.(sql|ya?ml)$
  require_serial: true

- id: dbt-ssev-review
  name: dbt-ssev review
  description: Find mistakes in the models that a commit changes, and show what it does to the data.
  entry: dbt-ssev review --base HEAD
  language: system
  files: \.(sql|ya?ml)$
  pass_filenames: false
  verbose: true # so that changed data is shown when the hook passes
