version: 2

semantic_models:
  - name: policy
    model: ref('policy')
    entities:
      - {name: policy, type: primary, expr: policy_identifier}
  - name: policy_amount
    model: ref('policy_amount')
    entities:
      - {name: amount, type: primary, expr: policy_amount_identifier}
      - {name: policy, type: foreign, expr: policy_identifier}
  - name: premium
    model: ref('premium')
    entities:
      - {name: amount, type: primary, expr: policy_amount_identifier}
  - name: deductible
    model: ref('deductible')
    entities:
      - {name: amount, type: primary, expr: deductible_identifier}
  # Each agreement has two rows, so this entity is no key.
  - name: agreement_party_role
    model: ref('agreement_party_role')
    entities:
      - {name: policy, type: primary, expr: agreement_identifier}
