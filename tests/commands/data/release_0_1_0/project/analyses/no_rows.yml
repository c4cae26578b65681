version: 2
analyses:
  - name: no_rows
    description: Orders with a negative id
    config:
      meta:
        ssev:
          format: 1
          question: Orders with a negative id
          confidence: medium
          sql_digest: d55b6e69a42b56a6
          dialect: duckdb
          columns:
            - order_id
          grain:
            - order_id
          warnings:
            - The query returns no rows.
          votes:
            - generator: m/direct
              agreed: true
            - generator: m/stepwise
              agreed: true
            - generator: m/simple
              agreed: true
