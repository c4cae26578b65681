version: 2
sources:
  - name: raw
    schema: raw
    description: Nightly extracts from policy admin, claims, billing and the survey vendor.
    tables:
      - name: party
      - name: person
      - name: organization
      - name: agent
      - name: agreement_party_role
      - name: geographic_location
      - name: product
      - name: coverage
      - name: policy
      - name: policy_status_history
      - name: policy_coverage_detail
      - name: policy_amount
      - name: catastrophe
      - name: claim
      - name: claim_party_role
      - name: claim_amount
      - name: loss_payment
      - name: expense_payment
      - name: loss_reserve
      - name: recovery
      - name: billing_payments
      - name: claim_surveys
