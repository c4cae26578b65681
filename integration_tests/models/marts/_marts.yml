version: 2

models:
  - name: customers
    description: One row per customer.
    columns:
      - name: customer_id
        data_tests: [unique, not_null]
      - name: email
        description: Contact address.
        config:
          meta:
            pii: true
      - name: city
        description: Where the customer lives.

  - name: orders
    description: One row per order.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('customers')
                field: customer_id
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [completed, pending, cancelled, refunded]
      - name: ordered_at
        description: When the order was placed, in UTC.
      - name: order_total
        description: Value of the order, in euros.

  - name: order_items
    description: One row per product in an order.
    columns:
      - name: order_item_id
        data_tests: [unique, not_null]
      - name: order_id
        data_tests:
          - relationships:
              arguments:
                to: ref('orders')
                field: order_id
      - name: product_id
        data_tests:
          - relationships:
              arguments:
                to: ref('products')
                field: product_id
      - name: quantity
        description: Units sold.
      - name: line_total
        description: Value of the line, in euros.

  - name: products
    description: One row per product.
    config:
      alias: dim_products
    columns:
      - name: product_id
        data_tests: [unique, not_null]
      - name: price
        description: List price, in euros.
