name: shop
version: "1.0.0"
config-version: 2
profile: shop

models:
  shop:
    staging:
      +materialized: view
    intermediate:
      +materialized: ephemeral
    marts:
      +materialized: table
