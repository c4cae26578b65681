version: 2
models:
  - name: int_customers_by_customer
    description: A step on the way to takings_by_status_and_country.
    columns:
      - name: id
        data_tests:
          - unique
          - not_null
          - relationships:
              arguments:
                to: ref('stg_customers')
                field: customer_id
      - name: country
    config:
      meta:
        ssev:
          format: 1
          question: A step on the way to takings_by_status_and_country.
          confidence: unverified
          sql_digest: 697eb0e9258f25df
          dialect: duckdb
          columns:
            - id
            - country
          grain:
            - id
          written: e7d0dc 5ecdfb 72e345 784a02
