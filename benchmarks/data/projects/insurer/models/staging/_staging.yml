version: 2
models:
  - name: stg_claim_surveys
    description: Post-claim survey from the vendor.
    columns:
      - name: score
        description: How likely are you to recommend us, 0 to 10.
  - name: stg_billing_payments
    columns:
      - name: policy_number
        description: Empty while the payment sits in suspense (unapplied cash).
