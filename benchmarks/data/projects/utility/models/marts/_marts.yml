version: 2
models:
  - name: dim_accounts
    description: One row per customer account.
    columns:
      - name: account_id
        data_tests: [unique, not_null]
      - name: segment
        description: Domestic (households), SME or I&C. The last two together are our business customers.
  - name: fct_bills
    description: Bills sent to customers, in pounds.
    columns:
      - name: bill_id
        data_tests: [unique]
      - name: account_id
        data_tests:
          - relationships:
              arguments: {to: "ref('dim_accounts')", field: account_id}
  - name: fct_payments
    columns:
      - name: status
        description: Returned means the bank bounced it, so no money was received.
  - name: fct_consumption
    description: Usage between two readings of a meter. It is reported in the period of the later reading.
  - name: fct_complaints
    description: Customer complaints.
  - name: rpt_account_balances
    description: What accounts owe.
  - name: time_spine_daily
    time_spine:
      standard_granularity_column: date_day
    columns:
      - name: date_day
        granularity: day
