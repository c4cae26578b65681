# The team's settings for dbt-ssev. Commit this file, and keep keys out of it.
version: 1

# models: [gpt-6.2-sol]       # or `local`, which sends nothing off this machine
# exclude: [tag:restricted]   # dbt selectors for what no query may read

# What the team knows and the schema doesn't say. Answers are checked against these.
# rules:
#   - Revenue leaves out refunded and cancelled orders.
# terms:
#   active customer: one with a completed order in the last 90 days

# The values of a personal column are never sent to a language model.
# PERSONAL_COLUMNS
# personal_columns: ["*.nickname"]       # add those that are missing
# safe_columns: ["products.brand_name"]  # release those that are not personal
