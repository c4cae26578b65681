version: 2
models:
  - {name: regions, config: {access: public}}
  - {name: rates, config: {access: public}}
