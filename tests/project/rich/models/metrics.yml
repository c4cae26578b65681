version: 2

semantic_models:
  - name: orders
    model: ref('fct_orders')
    defaults: {agg_time_dimension: ordered}
    entities:
      - {name: order_key, type: primary, expr: id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: ordered, type: time, expr: ordered_at, type_params: {time_granularity: day}}
      - {name: state, type: categorical, expr: status}
    measures:
      - {name: amount, agg: sum, expr: amount - discount}
      - {name: buyers, agg: count_distinct, expr: customer_id}
      - {name: slowest, agg: percentile, expr: days_late, agg_params: {percentile: 0.9}}
  - name: customers
    model: ref('customers')
    entities:
      - {name: customer, type: primary, expr: id}
    dimensions:
      - {name: country, type: categorical}

metrics:
  - name: revenue
    label: Net sales
    description: Paid orders.
    type: simple
    type_params: {measure: amount}
    filter: "{{ Dimension('order_key__state') }} = 'paid'"
  - name: swiss_share
    label: Swiss share
    type: ratio
    type_params:
      numerator: {name: revenue, filter: "{{ Dimension('customer__country') }} = 'CH'"}
      denominator: revenue
  - name: growth
    label: Growth
    type: derived
    type_params:
      expr: revenue - before
      metrics: [revenue, {name: revenue, alias: before, offset_window: 1 month}]
  - name: weekly_buyers
    label: Weekly buyers
    type: cumulative
    type_params: {measure: buyers, cumulative_type_params: {window: 7 days}}
