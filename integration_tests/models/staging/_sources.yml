version: 2

sources:
  - name: raw
    description: The web shop's own tables, as loaded.
    schema: "{{ target.schema }}"
    tables:
      - name: customers
        identifier: raw_customers
        columns:
          - name: email
            config:
              meta:
                pii: true
      - name: orders
        identifier: raw_orders
      - name: order_items
        identifier: raw_order_items
      - name: products
        identifier: raw_products
      - name: payments
        identifier: raw_payments
        description: One row per payment. An order may be paid in several parts.
        columns:
          - name: method
            description: How it was paid.
          - name: amount_cents
            description: Amount paid, in euro cents.
