packages:
  - local: packages/partner
