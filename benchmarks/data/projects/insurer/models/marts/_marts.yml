version: 2
models:
  - name: fct_claims
    description: One row per claim, with financials to date.
  - name: fct_policy_terms
    description: One row per policy term.
  - name: rpt_agent_book
    description: Agent leaderboard.
