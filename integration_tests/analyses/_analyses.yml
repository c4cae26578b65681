version: 2

analyses:
  - name: completed_orders_by_channel
    description: How many completed orders came through each sales channel?
