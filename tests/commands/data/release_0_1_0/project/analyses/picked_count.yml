version: 2
analyses:
  - name: picked_count
    description: How many orders?
    config:
      meta:
        ssev:
          format: 1
          question: How many orders?
          confidence: split
          sql_digest: b6f64a91c4f1f108
          dialect: duckdb
          columns:
            - n
          filter_values:
            - table: model.shop.orders
              column: status
              value: completed
          votes:
            - generator: a/direct
              agreed: false
            - generator: b/stepwise
              agreed: true
          picked: true
