version: 2
models:
  - name: party
    description: Any person or organisation we deal with. Details are in the subtype tables (person, organization, agent), which share its key.
    columns:
      - name: party_id
        data_tests: [unique]
      - name: merged_into_party_id
        description: Set when this record is a duplicate of another party. Policies were never repointed, so roll up to the surviving party when counting customers.
  - name: person
    columns:
      - name: credit_score
        description: Bureau score at first quote.
  - name: agent
    description: Appointed producers.
    columns:
      - name: agency_id
        description: The party the agent works for.
  - name: agreement_party_role
    description: Who plays which part on a policy term (an "agreement" in the vendor's model).
    columns:
      - name: party_role_code
        description: PH policyholder (the customer), AG agent, UW underwriter, MG mortgagee, AI additional insured.
      - name: expiration_date
        description: Last day in the role, inclusive. Books sometimes move between agents mid-term.
  - name: geographic_location
    columns:
      - name: flood_zone
        description: FEMA zone. Anything starting with A or V is a special flood hazard area (SFHA).
  - name: policy
    description: One row per annual policy term. The policy number stays the same on renewal. Data runs to 2026-06-30.
    columns:
      - name: policy_id
        data_tests: [unique, not_null]
      - name: status_code
        description: Latest status. IF in force, EX expired, CN cancelled.
      - name: prior_policy_id
        description: The term this one renews.
      - name: location_id
        description: Where the risk is.
  - name: policy_status_history
    description: Status periods of each term. valid_to is exclusive. A suspended (SU) policy is not in force.
    columns:
      - name: reason_code
        description: NP non-payment, IR insured's request, UW underwriting decision.
  - name: policy_coverage_detail
    description: Coverages bought on a policy term.
    columns:
      - name: limit_amt
        description: Limit in thousands of dollars.
      - name: deductible_amt
        description: Deductible in dollars.
  - name: policy_amount
    columns:
      - name: amount_type_code
        description: WP initial premium, EN endorsement, RP return premium, TX premium tax, FE policy fee.
  - name: catastrophe
    columns:
      - name: industry_loss_est
        description: Market-wide estimate in $m. Not our loss.
  - name: claim
    description: Claim header from the claims system.
    columns:
      - name: claim_open_date
        description: First notice of loss (FNOL).
      - name: claim_status_code
        description: O open, R reopened, C closed (settled), D denied, V void.
      - name: siu_ind
        description: Referred to the special investigations unit (suspected fraud). Hand-keyed.
  - name: claim_party_role
    description: Parties on a claim - adjuster (AJ), claimant, claimant's attorney.
  - name: claim_amount
    description: Every money entry on a claim. The kind of entry is given by which subtype table holds the id.
  - name: expense_payment
    columns:
      - name: expense_type_code
        description: LG legal defence, IA independent adjuster, EX expert.
  - name: recovery
    description: Money we got back, by subrogation or salvage.
