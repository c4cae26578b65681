version: 2

analyses:
  - name: paid_by_city
    description: Paid orders by city
    config:
      meta:
        ssev:
          format: 1
          question: Paid orders by city
          confidence: high
          sql_digest: 822ae07d4783158b
          dialect: duckdb
          columns: [city, orders]
          grain: [city]
          filter_values:
            - {table: model.shop.orders, column: status, value: completed}
          findings: ["fan_out:orders"]
          assumptions: [Paid means completed.]
          rules: [Amounts are in euros.]
          warnings: [One city is missing.]
          votes:
            - {generator: a/direct, agreed: true}
            - {generator: a/simplest, agreed: false}
          picked: true
          approved: "2026-05-04T10:00:00+00:00"
