version: 2
models:
  - name: orders_per_customer
    description: Orders per customer
    columns:
      - name: customer_id
        data_tests:
          - unique
          - not_null
          - relationships:
              arguments:
                to: ref('customers')
                field: customer_id
      - name: orders
        data_tests:
          - not_null
    config:
      meta:
        ssev:
          format: 1
          question: Orders per customer
          confidence: high
          sql_digest: 974a65149e032cde
          dialect: duckdb
          columns:
            - customer_id
            - orders
          grain:
            - customer_id
          votes:
            - generator: m/direct
              agreed: true
            - generator: m/stepwise
              agreed: true
            - generator: m/simple
              agreed: true
          written: 62912d 994622 1520fd 2dbac4 66a1bf
