# A language model wrote this file; the labels of this test set are model-labelled.
version: 2
models:
  - name: sites
    description: One row per gym or pool site, open or closed.
    columns:
      - {name: site_id, data_tests: [unique, not_null]}
      - {name: site_name, description: Trading name. Two different sites can share one.}
      - {name: site_type, data_tests: [{accepted_values: {values: [gym, pool, both]}}]}
      - {name: closed_on, description: Null while open.}
  - name: plans
    columns:
      - {name: price, description: Pounds per billing period (a month or a year).}
  - name: members
    description: Everyone who ever registered.
    columns:
      - {name: member_id, data_tests: [unique, not_null]}
      - {name: email, description: As typed; may be blank.}
      - {name: referred_by, description: The member who referred this one.}
      - {name: channel, description: "Sign-up channel, free text."}
  - name: memberships
    description: One row per contract. Members can leave and rejoin.
    columns:
      - {name: membership_id, data_tests: [unique, not_null]}
      - {name: member_id, data_tests: [{relationships: {to: "ref('members')", field: member_id}}]}
      - {name: end_date, description: Last day covered. Null while still running.}
      - {name: status, data_tests: [{accepted_values: {values: [active, frozen, cancelled, expired]}}]}
  - name: payments
    description: Payment attempts. Only settled ones are money collected.
    columns:
      - {name: payment_id, data_tests: [unique, not_null]}
      - {name: amount_pence, description: Gross amount before discount.}
      - {name: discount_pence}
      - {name: status, data_tests: [{accepted_values: {values: [settled, failed, pending]}}]}
  - name: refunds
    description: A payment may be refunded in several parts.
    columns:
      - {name: amount, description: In pounds.}
  - name: visits
    description: Turnstile check-ins.
    columns:
      - {name: visit_id, data_tests: [unique]}
      - {name: member_id, description: Null for guests.}
      - {name: rating, description: "Exit survey, 1 (worst) to 5 (best); -1 when skipped."}
  - name: staff
    description: Current and former employees.
  - name: classes
    description: One row per scheduled class session.
    columns:
      - {name: class_id, data_tests: [unique, not_null]}
      - {name: instructor_id, data_tests: [{relationships: {to: "ref('staff')", field: staff_id}}]}
  - name: bookings
    columns:
      - {name: status, description: "attended, no_show or cancelled."}
      - {name: fee, description: Pounds.}
  - name: pool_readings
    description: Raw water tests. The loader sometimes delivers the same reading_id twice.
    columns:
      - {name: water_temp, description: In the unit given by temp_unit.}
  - name: site_months
    description: Monthly figures per site. No row for a month when the site was shut.
    columns:
      - {name: active_members, description: Headcount at month end.}
