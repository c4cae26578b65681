version: 2
models:
  - name: metricflow_time_spine
    time_spine: {standard_granularity_column: date_day}
    columns:
      - {name: date_day, granularity: day}
semantic_models:
  - name: policy_terms
    description: Real policy terms. QA policies are never reported.
    model: ref('fct_policy_terms')
    defaults: {agg_time_dimension: effective_date}
    entities:
      - {name: policy, type: primary, expr: policy_id, description: One annual term.}
    dimensions:
      - {name: effective_date, type: time, type_params: {time_granularity: day}, description: Start of the term. Its year is the policy year or underwriting year (UWY).}
      - {name: line_of_business, type: categorical, description: Line or LOB.}
      - {name: risk_state, type: categorical, description: State of the insured risk.}
      - {name: channel, type: categorical, description: Sales channel. Web and call center together are "direct".}
      - {name: is_renewal, type: categorical, description: False for new business.}
    measures:
      - {name: written_premium, agg: sum, description: "Premium after endorsements and return premium, without tax and fees, in USD."}
      - {name: term_count, agg: count, expr: policy_id, description: Number of policy terms.}
  - name: claims
    description: Valid claims. Voided claims were keyed in error and never count as claims.
    model: ref('fct_claims')
    defaults: {agg_time_dimension: loss_date}
    entities:
      - {name: claim, type: primary, expr: claim_id}
      - {name: policy, type: foreign, expr: policy_id, description: The term that covers the loss.}
    dimensions:
      - {name: loss_date, type: time, type_params: {time_granularity: day}, description: Date of loss. Its year is the accident year (AY).}
      - {name: reported_date, type: time, type_params: {time_granularity: day}, description: When we were told.}
      - {name: claim_status_code, type: categorical, description: Current status.}
      - {name: cause_of_loss, type: categorical, description: Peril.}
      - {name: is_cat, type: categorical, description: Part of a catastrophe. Non-cat losses are called attritional.}
      - {name: is_large_loss, type: categorical, expr: incurred_loss >= 15000, description: Large loss as defined by the claims committee.}
    measures:
      - {name: claim_count, agg: count, expr: claim_id, description: Number of claims.}
      - {name: incurred_loss, agg: sum, description: Indemnity paid plus outstanding case reserve less recoveries. No expenses.}
      - {name: paid_loss, agg: sum, description: "Indemnity paid, before recoveries."}
      - {name: alae, agg: sum, expr: paid_expense, description: Allocated loss adjustment expense paid.}
  - name: cash_receipts
    model: ref('fct_cash_receipts')
    defaults: {agg_time_dimension: paid_on}
    entities:
      - {name: payment, type: primary, expr: payment_ref}
    dimensions:
      - {name: paid_on, type: time, type_params: {time_granularity: day}}
      - {name: method, type: categorical}
    measures:
      - {name: cash_collected, agg: sum, expr: amount_usd, description: "Customer payments that cleared, applied to a policy or not."}
metrics:
  - {name: written_premium, label: Gross written premium, description: "GWP, the top line. Reported by term effective date.", type: simple, type_params: {measure: written_premium}}
  - name: new_business_premium
    label: New business premium
    description: NB premium, first terms only.
    type: simple
    type_params: {measure: written_premium}
    filter: "{{ Dimension('policy__is_renewal') }} = false"
  - {name: claim_count, label: Claims, type: simple, type_params: {measure: claim_count}}
  - name: open_claims
    label: Open claims
    description: The pending inventory.
    type: simple
    type_params: {measure: claim_count}
    filter: "{{ Dimension('claim__claim_status_code') }} in ('O', 'R')"
  - {name: incurred_loss, label: Incurred losses, type: simple, type_params: {measure: incurred_loss}}
  - {name: alae, label: ALAE, type: simple, type_params: {measure: alae}}
  - name: severity
    label: Severity
    description: Average cost per claim (ACPC). Denied and nil claims stay in the denominator.
    type: ratio
    type_params: {numerator: incurred_loss, denominator: claim_count}
  - name: loss_ratio
    label: Loss ratio
    description: LR. We quote it including ALAE and on written premium, as we have no earned premium yet.
    type: derived
    type_params:
      expr: (incurred_loss + alae) / written_premium
      metrics: [{name: incurred_loss}, {name: alae}, {name: written_premium}]
  - {name: cash_collected, label: Cash collected, type: simple, type_params: {measure: cash_collected}}
