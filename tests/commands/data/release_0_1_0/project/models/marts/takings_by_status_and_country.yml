version: 2
models:
  - name: takings_by_status_and_country
    description: Build a mart of takings by status and country
    data_tests:
      - unique:
          arguments:
            column_name: coalesce(CAST(status AS TEXT), '') || '|' || coalesce(CAST(country AS TEXT), '')
    columns:
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values:
                  - cancelled
                  - completed
                  - pending
                  - refunded
      - name: country
      - name: cents
      - name: max_parts
        data_tests:
          - not_null
    config:
      meta:
        ssev:
          format: 1
          question: Build a mart of takings by status and country
          confidence: high
          sql_digest: bdddcd3d92761aab
          dialect: duckdb
          columns:
            - status
            - country
            - cents
            - max_parts
          grain:
            - status
            - country
          votes:
            - generator: m/direct
              agreed: true
            - generator: m/stepwise
              agreed: true
            - generator: m/simple
              agreed: true
          written: 24cf6a e37aa2 92c2d3 04fb76
