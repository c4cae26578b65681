# Written by a language model for an invented firm. Only six of the twelve tables have tests, on purpose.
version: 2
models:
  - name: depots
    description: One row per depot.
    columns:
      - {name: depot_id, data_tests: [unique, not_null]}
      - {name: country, description: Two-letter country code., data_tests: [{accepted_values: {values: [DE, NL, GB, SE]}}]}
      - {name: currency, description: The currency the depot bills in.}
  - name: clients
    description: One row per client firm.
    columns:
      - {name: client_id, data_tests: [unique, not_null]}
      - {name: segment, data_tests: [{accepted_values: {values: [small, mid_market, enterprise]}}]}
      - {name: sector, description: "Line of work, where known."}
      - {name: account_manager_id, description: "The member of staff who looks after the client, if any."}
      - {name: referred_by, description: "The client who referred this one, if any."}
      - {name: is_test, description: True for training accounts.}
      - {name: deleted_at, description: Set when the row was soft-deleted.}
  - name: machines
    description: One row per machine in the fleet.
    columns:
      - {name: machine_id, data_tests: [unique, not_null]}
      - {name: depot_id, description: Home depot., data_tests: [{relationships: {to: "ref('depots')", field: depot_id}}]}
      - {name: weight_kg, description: Operating weight from the maker's plate.}
      - {name: bay_no, description: Parking bay in the depot.}
      - {name: asset_no, description: Six-digit asset number.}
      - {name: purchase_cost_eur, description: Price paid in euros.}
  - name: hires
    description: One row per booking of one machine.
    columns:
      - {name: hire_id, data_tests: [unique, not_null]}
      - {name: client_id, data_tests: [not_null, {relationships: {to: "ref('clients')", field: client_id}}]}
      - {name: machine_id, data_tests: [not_null, {relationships: {to: "ref('machines')", field: machine_id}}]}
      - {name: depot_id, data_tests: [not_null, {relationships: {to: "ref('depots')", field: depot_id}}]}
      - {name: operator_id, description: The member of staff who drives the machine. Empty for self-drive hires.}
      - {name: booked_at, description: When the booking was taken. Reports date a hire by this.}
      - {name: status, data_tests: [{accepted_values: {values: [reserved, on_hire, returned, cancelled]}}]}
      - {name: promo_code, description: Empty when no code was used.}
      - {name: amount_cents, description: Price of the hire in hundredths of its currency.}
      - {name: is_test, description: True for training bookings.}
      - {name: deleted_at, description: Set when the row was soft-deleted.}
  - name: payments
    description: One row per instalment received. Test and deleted hires have none.
    columns:
      - {name: payment_id, data_tests: [unique, not_null]}
      - {name: hire_id, data_tests: [not_null, {relationships: {to: "ref('hires')", field: hire_id}}]}
      - {name: method, data_tests: [{accepted_values: {values: [card, bank_transfer, direct_debit]}}]}
      - {name: amount_cents, description: Amount in hundredths of its currency.}
  - name: fx_rates
    description: The fixed rates used for all reporting.
    columns:
      - {name: currency, data_tests: [unique, not_null]}
      - {name: eur_rate, description: Euros per unit of the currency.}
  - name: staff
    description: Employees and the depot they work at.
  - name: machine_rates_snapshot
    description: History of each machine's list day rate and condition grade.
  - name: inspections
    description: Safety checks made for a hire. Test and deleted hires have none.
    columns:
      - {name: inspector_id, description: Empty when an outside firm did the check.}
  - name: repairs
    description: Workshop jobs on machines.
    columns:
      - {name: mechanic_id, description: Empty when an outside garage did the job.}
      - {name: job_no, description: Running job number.}
  - name: depot_balances
    description: Each depot's closing cash and fuel stock for each day, and the fuel it issued that day.
  - name: depot_funnel
    description: Quotes sent and won by each depot each month.
    columns:
      - {name: win_rate, description: Wins divided by quotes.}
