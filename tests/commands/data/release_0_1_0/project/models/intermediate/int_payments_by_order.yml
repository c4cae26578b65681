version: 2
models:
  - name: int_payments_by_order
    description: A step on the way to takings_by_status_and_country.
    columns:
      - name: order_id
        data_tests:
          - unique
          - relationships:
              arguments:
                to: ref('stg_orders')
                field: order_id
      - name: parts
        data_tests:
          - not_null
      - name: cents
    config:
      meta:
        ssev:
          format: 1
          question: A step on the way to takings_by_status_and_country.
          confidence: unverified
          sql_digest: 4be7eeef217dd3c8
          dialect: duckdb
          columns:
            - order_id
            - parts
            - cents
          grain:
            - order_id
          written: e7d0dc 5d0d66 850164 daf870
