version: 2
analyses:
  - name: with_a_finding
    description: Total of orders with items
    config:
      meta:
        ssev:
          format: 1
          question: Total of orders with items
          confidence: medium
          sql_digest: 2759006bc1e2d519
          dialect: duckdb
          columns:
            - total
          findings:
            - fan_out:orders.order_total
          warnings:
            - 'The join to order_items repeats rows of orders in sum(orders.order_total): each order is counted 2.1 times on average.'
          votes:
            - generator: m/direct
              agreed: true
            - generator: m/stepwise
              agreed: true
            - generator: m/simple
              agreed: true
            - generator: m/grain
              agreed: true
            - generator: m/careful
              agreed: true
