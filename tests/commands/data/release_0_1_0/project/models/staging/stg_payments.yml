version: 2
models:
  - name: stg_payments
    description: One row per payment. An order may be paid in several parts.
    columns:
      - name: payment_id
        data_tests:
          - unique
          - not_null
      - name: order_id
        data_tests:
          - relationships:
              arguments:
                to: ref('stg_orders')
                field: order_id
      - name: method
        description: How it was paid.
        data_tests:
          - accepted_values:
              arguments:
                values:
                  - bank_transfer
                  - card
                  - gift_card
                  - wallet
      - name: amount_cents
        description: Amount paid, in euro cents.
      - name: paid_date
    config:
      meta:
        ssev:
          format: 1
          question: One row per payment. An order may be paid in several parts.
          confidence: unverified
          sql_digest: 607462f8abf6a4d6
          dialect: duckdb
          columns:
            - payment_id
            - order_id
            - method
            - amount_cents
            - paid_date
          grain:
            - payment_id
          written: 2228f3 bcb6df e02f95 850164 a8d8eb c91732 444995
