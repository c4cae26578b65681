version: 2
semantic_models:
  - name: accounts
    model: ref('dim_accounts')
    description: Customer accounts. An account is dual fuel when it has both a live electricity and a live gas supply.
    defaults: {agg_time_dimension: opened_date}
    entities:
      - {name: account, type: primary, expr: account_id}
    dimensions:
      - {name: opened_date, type: time, type_params: {time_granularity: day}}
      - {name: segment, type: categorical, description: Customer segment.}
      - {name: is_open, type: categorical, description: "Still with us; also called live or active."}
    measures:
      - {name: account_count, agg: sum, expr: "1", description: Number of accounts.}
  - name: bills
    model: ref('fct_bills')
    defaults: {agg_time_dimension: bill_date}
    entities:
      - {name: bill, type: primary, expr: bill_id}
      - {name: account, type: foreign, expr: account_id}
    dimensions:
      - {name: bill_date, type: time, type_params: {time_granularity: day}}
    measures:
      - {name: net_billed, agg: sum, expr: net_amount, description: Pounds billed before VAT.}
      - {name: gross_billed, agg: sum, expr: gross_amount, description: Pounds billed including VAT.}
      - {name: bill_count, agg: sum, expr: "1", description: Bills issued.}
  - name: payments
    model: ref('fct_payments')
    defaults: {agg_time_dimension: payment_date}
    entities:
      - {name: payment, type: primary, expr: payment_id}
      - {name: account, type: foreign, expr: account_id}
      - {name: bill, type: foreign, expr: bill_id}
    dimensions:
      - {name: payment_date, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
      - {name: tender, type: categorical, expr: tndr, description: How the payment was made (code list TNDR).}
    measures:
      - {name: payment_amount, agg: sum, expr: amount, description: "Pounds, whatever the status."}
  - name: complaints
    model: ref('fct_complaints')
    defaults: {agg_time_dimension: received_date}
    entities:
      - {name: complaint, type: primary, expr: complaint_id}
      - {name: account, type: foreign, expr: account_id}
    dimensions:
      - {name: received_date, type: time, type_params: {time_granularity: day}}
      - {name: outcome, type: categorical, expr: outc}
      - name: is_late_closure
        type: categorical
        expr: days_to_close > 56
        description: Closed after the regulator's eight-week deadline (the ombudsman deadline).
    measures:
      - {name: complaint_count, agg: sum, expr: "1", description: Complaints received.}
      - {name: upheld_complaints, agg: sum, expr: "case when outc in ('U', 'P') then 1 else 0 end", description: Upheld in full or in part.}
      - {name: decided_complaints, agg: sum, expr: "case when outc in ('U', 'P', 'N') then 1 else 0 end", description: Complaints with a decision; open and withdrawn ones have none.}
      - {name: goodwill, agg: sum, expr: gw_amt, description: Goodwill compensation in pounds.}
  - name: field_jobs
    model: ref('fct_field_jobs')
    defaults: {agg_time_dimension: completed_date}
    entities:
      - {name: job, type: primary, expr: job_id}
      - {name: complaint, type: foreign, expr: complaint_id}
    dimensions:
      - {name: completed_date, type: time, type_params: {time_granularity: day}}
      - {name: job_type, type: categorical}
      - {name: status, type: categorical}
      - {name: visits, type: categorical, description: Trips made to the premise.}
    measures:
      - {name: job_count, agg: sum, expr: "1", description: Field jobs (work orders).}
  - name: consumption
    model: ref('fct_consumption')
    defaults: {agg_time_dimension: read_date}
    entities:
      - {name: reading, type: primary, expr: rdg_id}
    dimensions:
      - {name: read_date, type: time, type_params: {time_granularity: day}}
      - {name: service, type: categorical, expr: svc_cd, description: "E electricity, G gas, W water."}
    measures:
      - {name: quantity, agg: sum, expr: qty, description: Metered usage including estimates. Never add water to energy.}
metrics:
  - name: revenue
    label: Revenue
    description: Billed revenue excluding VAT, by bill date. Finance also say turnover or sales.
    type: simple
    type_params: {measure: net_billed}
  - name: gross_billings
    label: Gross billings
    type: simple
    type_params: {measure: gross_billed}
  - name: cash_collected
    label: Cash collected
    description: Cleared payments by payment date, suspense included. Also called receipts.
    type: simple
    type_params: {measure: payment_amount}
    filter: "{{ Dimension('payment__status') }} = 'cleared'"
  - name: collection_gap
    label: Collection gap
    description: Gross billings less cash collected in the same period. The board pack calls it the cash shortfall.
    type: derived
    type_params:
      expr: gross_billings - cash_collected
      metrics: [{name: gross_billings}, {name: cash_collected}]
  - name: energy_delivered
    label: Energy delivered
    description: Electricity and gas in kWh. Trading call it throughput.
    type: simple
    type_params: {measure: quantity}
    filter: "{{ Dimension('reading__service') }} in ('E', 'G')"
  - name: jobs_completed
    label: Jobs completed
    type: simple
    type_params: {measure: job_count}
    filter: "{{ Dimension('job__status') }} = 'completed'"
  - name: first_time_fix_rate
    label: First time fix rate
    description: Share of completed jobs that needed a single visit.
    type: ratio
    type_params:
      numerator: {name: jobs_completed, filter: "{{ Dimension('job__visits') }} = 1", alias: fixed_first_time}
      denominator: jobs_completed
  - name: complaints_upheld
    label: Complaints upheld
    type: simple
    type_params: {measure: upheld_complaints}
  - name: complaints_decided
    label: Complaints decided
    type: simple
    type_params: {measure: decided_complaints}
  - name: uphold_rate
    label: Uphold rate
    type: ratio
    type_params: {numerator: complaints_upheld, denominator: complaints_decided}
