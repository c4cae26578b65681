# Every setting of the release.
version: 1
models:
  - gpt-6.2-sol
  - name: deployment
    base_url: http://127.0.0.1:9/azure
    api_key_env: TEAM_KEY
    api_version: 2026-03-01
    max_tokens: 900
    reasoning_effort: low
base_url: http://127.0.0.1:9/v1
model_timeout: 90
effort: thorough
voting: rwma
vote_on: sql
generators: 4
query_timeout: 30
max_bytes: 2 GB
allow_functions: [with_tax]
samples: false
sample_hours: 12
personal_columns: ["*.email"]
context_tokens: 3000
deep_steps: 10
deep_tokens: 50000
select: ["path:models"]
exclude: check_sales
terms:
  revenue: the order total of completed orders
rules:
  - 'Amounts: euros, not cents.'
