# Invented data about a group of veterinary clinics. Written and labelled by a model (model-labelled).
version: 2
models:
- name: clinics
  description: One row per clinic.
  columns:
  - name: clinic_id
    description: Clinic key.
    data_tests:
    - unique
    - not_null
  - name: currency
    description: Currency the clinic bills in.
    data_tests:
    - accepted_values:
        arguments:
          values:
          - GBP
          - EUR
          - CHF
  - name: country
    description: Two-letter country code.
  - name: kennel_spaces
    description: Number of overnight kennel spaces.
- name: vets
  description: One row per vet.
  columns:
  - name: clinic_id
    description: Clinic where the vet works.
  - name: mentor_id
    description: The vet who mentors this vet, if any.
- name: owners
  description: One row per pet owner account.
  columns:
  - name: owner_id
    description: Owner key.
    data_tests:
    - unique
    - not_null
  - name: referral_source
    description: How the owner heard of us, if known.
  - name: is_test
    description: True for staff training accounts, which are left out of reports.
  - name: deleted_at
    description: Set when the account was deleted; deleted accounts are left out of
      reports.
- name: owner_plan_history
  description: Snapshot of care plans, one row per owner per version.
  columns:
  - name: free_checkups
    description: Free checkups a year that the plan gives.
  - name: dbt_valid_from
    description: Start of this version.
  - name: dbt_valid_to
    description: End of this version; null on the current one.
- name: pets
  description: One row per pet.
  columns:
  - name: pet_id
    description: Pet key.
    data_tests:
    - unique
    - not_null
  - name: owner_id
    description: The owner.
    data_tests:
    - not_null
    - relationships:
        arguments:
          to: ref('owners')
          field: owner_id
  - name: species
    description: Species.
    data_tests:
    - accepted_values:
        arguments:
          values:
          - dog
          - cat
          - rabbit
          - guinea_pig
  - name: weight_kg
    description: Latest weight in kilograms.
  - name: insurer
    description: Null for uninsured pets.
- name: visits
  description: One row per booked visit, whatever its status.
  columns:
  - name: visit_id
    description: Visit key.
    data_tests:
    - unique
    - not_null
  - name: pet_id
    description: The pet.
    data_tests:
    - not_null
    - relationships:
        arguments:
          to: ref('pets')
          field: pet_id
  - name: clinic_id
    description: The clinic.
    data_tests:
    - relationships:
        arguments:
          to: ref('clinics')
          field: clinic_id
  - name: vet_id
    description: Null when no vet was assigned.
    data_tests:
    - relationships:
        arguments:
          to: ref('vets')
          field: vet_id
  - name: status
    description: Outcome of the booking.
    data_tests:
    - accepted_values:
        arguments:
          values:
          - completed
          - cancelled
          - no_show
  - name: visited_at
    description: Date and time of the appointment.
  - name: fee_cents
    description: Fee in hundredths of the currency of the row.
  - name: rating
    description: Rating from 1 (worst) to 5 (best), if given.
  - name: deleted_at
    description: Set on visits entered in error, which are left out of reports.
- name: treatments
  description: One row per medicine given during a visit.
  columns:
  - name: treatment_id
    description: Treatment key.
    data_tests:
    - unique
    - not_null
  - name: visit_id
    description: The visit.
    data_tests:
    - not_null
    - relationships:
        arguments:
          to: ref('visits')
          field: visit_id
  - name: doses
    description: Doses given.
- name: payments
  description: One row per payment; a visit may be paid in instalments.
  columns:
  - name: amount_cents
    description: Amount in hundredths of the currency of the row.
- name: clinic_daily_balances
  description: One row per clinic per day, at close of business.
  columns:
  - name: cash_balance_cents
    description: Closing cash balance in hundredths of the currency of the row.
  - name: vaccines_in_stock
    description: Vaccine doses on hand at close.
- name: fx_rates
  description: Fixed reporting rates, one row per currency.
  columns:
  - name: currency
    description: Currency code.
    data_tests:
    - unique
    - not_null
  - name: eur_per_unit
    description: Euros for one unit of the currency.
- name: monthly_surveys
  description: One row per clinic per month in which a survey ran.
  columns:
  - name: invited
    description: Invitations sent.
  - name: responses
    description: Responses received.
  - name: avg_score
    description: Mean score of the responses, out of 10.
- name: helpline_calls
  description: One row per helpline call.
  columns:
  - name: owner_id
    description: Null when the caller was not identified.
  - name: topic
    description: Null when not recorded.
  - name: outcome
    description: Either answered or abandoned.
  - name: wait_seconds
    description: Seconds spent in the queue.
