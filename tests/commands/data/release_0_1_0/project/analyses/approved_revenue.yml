version: 2
analyses:
  - name: approved_revenue
    description: Revenue by country, "Área 売上" {{ '{' }}{ x }}
    config:
      meta:
        ssev:
          format: 1
          question: Revenue by country, "Área 売上" {{ '{' }}{ x }}
          confidence: high
          sql_digest: 9a60f6ce418da4c1
          dialect: duckdb
          explanation: Sums completed orders by country.
          columns:
            - country
            - revenue
          grain:
            - country
          filter_values:
            - table: model.shop.orders
              column: status
              value: completed
          assumptions:
            - The customer's country counts.
          rules:
            - 'revenue: the order total of completed orders'
          votes:
            - generator: m/direct
              agreed: true
            - generator: m/stepwise
              agreed: true
            - generator: m/simple
              agreed: true
          approved: '2027-01-04T11:35:13+00:00'
