version: 2

# The seeds stand in for a loader. Tests of raw data go here, because `dbt build` would run a
# source's tests before the seed that fills it.
seeds:
  - name: raw_payments
    columns:
      - name: id
        data_tests: [unique, not_null]
