version: 2

groups:
  - {name: hr, owner: {name: HR}}

sources:
  - name: raw
    schema: "{{ env_var('RICH_RAW', var('raw_schema', 'raw')) }}"
    tables:
      - name: orders
        columns:
          - {name: id, data_tests: [unique]}
          - name: customer_id
            data_tests:
              - relationships: {arguments: {to: "ref('customers', v=2)", field: id}}
      - {name: regions, config: {tags: [pii]}}

models:
  - name: fct_orders
    description: Área 売上
    config:
      require_partition_filter: true
      partition_by: {field: ordered_at, data_type: timestamp}
    columns:
      - {name: reference, data_tests: [unique]}
      - {name: id, data_tests: [unique, not_null]}
      - name: coupon
        data_tests:
          - unique: {config: {where: "coupon is not null"}}
          - not_null: {config: {enabled: false}}
      - name: status
        data_type: varchar
        data_tests:
          - accepted_values: {arguments: {values: [paid, 2]}}
      - {name: buyer_mail, config: {meta: {pii: true}}}
      - {name: buyer_phone, config: {tags: [contains_pii]}}
      - {name: buyer_tax_id, policy_tags: [projects/p/locations/eu/taxonomies/1/policyTags/2]}
      - {name: shop_mail, config: {meta: {pii: false}}}
      - {name: OrderRef, quote: true, data_tests: [not_null]}

  - name: customers
    latest_version: 1
    versions: [{v: 1}, {v: 2}]

  - name: salaries
    config: {access: private, group: hr}

  - name: lines
    config: {materialized: table}
    constraints:
      - {type: primary_key, columns: [order_id, position]}
    data_tests:
      - unique: {arguments: {column_name: "order_id || '-' || sku"}}
      - unique_combination_of_columns: {arguments: {combination_of_columns: [order_id, sku]}}
    columns:
      - name: order_id
        constraints:
          - {type: foreign_key, to: "ref('fct_orders')", to_columns: [id]}

  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns:
      - {name: date_day, granularity: day}
