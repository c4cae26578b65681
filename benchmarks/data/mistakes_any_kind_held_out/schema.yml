# Written by a language model; the labels of this test set are model-labelled.
version: 2
models:
  - name: routes
    description: One row per coach or ferry route.
    columns:
      - {name: route_id, data_tests: [unique, not_null]}
      - {name: mode, data_tests: [{accepted_values: {values: [coach, ferry]}}]}
  - name: vehicles
    columns:
      - {name: retired_on, description: Empty while the vehicle is in service.}
  - name: customers
    description: Registered customer accounts.
    columns:
      - {name: customer_id, data_tests: [unique, not_null]}
      - {name: town, description: Free text typed by the customer.}
      - {name: loyalty_tier, description: Null for non-members.}
  - name: trips
    description: One row per scheduled departure, including cancelled ones.
    columns:
      - {name: trip_id, data_tests: [unique, not_null]}
      - {name: route_id, data_tests: [{relationships: {to: "ref('routes')", field: route_id}}]}
      - {name: delay_minutes, description: Null when not measured.}
  - name: bookings
    columns:
      - {name: booking_id, data_tests: [unique, not_null]}
      - {name: customer_id, description: Null for guest checkouts.}
      - {name: trip_id, data_tests: [not_null, {relationships: {to: "ref('trips')", field: trip_id}}]}
      - {name: status, data_tests: [{accepted_values: {values: [confirmed, cancelled, no_show]}}]}
      - {name: total_fare, description: "Pounds, for the whole booking."}
      - {name: discount, description: Pounds credited back later. Null means no discount.}
  - name: tickets
    description: One row per passenger on a booking.
    columns:
      - {name: ticket_id, data_tests: [unique]}
  - name: payments
    description: Payment attempts. Only settled ones brought in money.
    columns:
      - {name: payment_id, data_tests: [unique, not_null]}
      - {name: booking_id, data_tests: [{relationships: {to: "ref('bookings')", field: booking_id}}]}
  - name: refunds
    columns:
      - {name: amount, description: Pounds.}
  - name: route_fares
    description: Fare history.
    columns:
      - {name: valid_to, description: Exclusive. Null for the current fare.}
  - name: maintenance
    columns:
      - {name: labour_cost, description: Null when no labour was charged.}
  - name: fuel_stock
    description: End-of-day tank level per depot.
  - name: reviews
    columns:
      - {name: rating, description: "1 to 5 stars; -1 when the question was skipped."}
      - {name: is_deleted, description: Removed as spam; leave out of reporting.}
