version: 2

semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: ordered}
    entities:
      - {name: purchase, type: primary, expr: order_id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: ordered, type: time, expr: ordered_at, type_params: {time_granularity: day}}
      - {name: state, type: categorical, expr: status}
      - {name: channel, type: categorical}
    measures:
      - {name: amount, agg: sum, expr: order_total}
      - {name: purchases, agg: sum, expr: "1"}
      - {name: buyers, agg: count_distinct, expr: customer_id}
      - name: last_total
        agg: sum
        expr: order_total
        non_additive_dimension: {name: ordered, window_choice: max, window_groupings: [customer]}
  - name: customers
    model: ref('customers')
    entities:
      - {name: customer, type: primary, expr: customer_id}
    dimensions:
      - {name: country, type: categorical}
  - name: paid_orders
    model: ref('paid_orders')
    entities:
      - {name: purchase, type: primary, expr: order_id}
    dimensions:
      - {name: is_paid, type: categorical, expr: "1"}

metrics:
  - name: net_revenue
    label: Net sales
    description: The total of completed orders.
    config: {meta: {synonyms: [turnover, Umsatz]}}
    type: simple
    type_params: {measure: amount}
    filter: "{{ Dimension('purchase__state') }} = 'completed'"
  - name: completed_orders
    label: Completed orders
    type: simple
    type_params: {measure: purchases}
    filter: "{{ Dimension('purchase__state') }} = 'completed'"
  - name: purchase_count
    label: Purchases
    type: simple
    type_params: {measure: purchases}
  - name: average_order_value
    label: Average order value
    type: ratio
    type_params: {numerator: net_revenue, denominator: completed_orders}
  - name: german_buyers
    label: German buyers
    type: simple
    type_params: {measure: buyers}
    filter: "{{ Dimension('customer__country') }} = 'Germany'"
  - name: bookings
    label: Bookings
    type: simple
    type_params: {measure: amount}
    filter: "{{ Dimension('purchase__is_paid') }} = 1"
  - name: lost_sales
    label: Lost sales
    type: simple
    type_params: {measure: amount}
    filter: "{{ Dimension('purchase__state') }} = 'lost'"
  - name: unearned
    label: Unearned
    type: derived
    type_params:
      expr: bookings - net_revenue
      metrics: [bookings, net_revenue]
  - name: sales_growth
    label: Sales growth
    type: derived
    type_params:
      expr: net_revenue - before
      metrics: [net_revenue, {name: net_revenue, alias: before, offset_window: 1 month}]
  - name: weekly_buyers
    label: Weekly buyers
    type: cumulative
    type_params: {measure: buyers, cumulative_type_params: {window: 7 days}}
  - name: closing_total
    label: Closing total
    type: simple
    type_params: {measure: last_total}

models:
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns:
      - {name: date_day, granularity: day}
