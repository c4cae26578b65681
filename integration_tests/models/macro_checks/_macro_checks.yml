version: 2

# Off unless `--vars "{macro_checks: true}"` is given. Tests named bad_* must fail. They only warn,
# so that dbt still builds the models below them.
models:
  - name: check_sales
    config: &switch
      enabled: "{{ var('macro_checks', false) | as_bool }}"
    data_tests:
      - ssev.grain:
          name: good_grain_of_one_column
          arguments:
            columns: sale_id
      - ssev.grain:
          name: good_grain_of_two_columns
          arguments:
            columns: [region, status]
      - ssev.grain:
          name: bad_grain_repeats
          arguments:
            columns: [status]
          config:
            severity: warn
      - ssev.grain:
          name: bad_grain_repeats_null
          arguments:
            columns: [region]
          config:
            severity: warn
            where: region is null
      - ssev.not_empty:
          name: good_not_empty

  - name: check_no_rows
    config: *switch
    data_tests:
      - ssev.not_empty:
          name: bad_not_empty
          config:
            severity: warn
    columns:
      - name: amount
        data_tests:
          - ssev.totals_reconcile:
              name: good_total_of_no_rows
              arguments:
                parent: ref('check_sales')
                filter: sale_id < 0
          - ssev.totals_reconcile:
              name: bad_total_of_no_rows
              arguments:
                parent: ref('check_sales')
              config:
                severity: warn

  - name: check_paid_by_region
    config: *switch
    columns:
      - name: sales
        data_tests:
          - ssev.totals_reconcile:
              name: good_total_of_a_count
              arguments:
                parent: ref('check_sales')
                expression: "1"
                filter: status = 'paid'
      - name: amount
        data_tests:
          - ssev.totals_reconcile:
              name: good_total_with_filter
              arguments:
                parent: ref('check_sales')
                filter: status = 'paid'
          - ssev.totals_reconcile:
              name: good_total_within_tolerance
              arguments:
                parent: ref('check_sales')
                tolerance: 5.5
          - ssev.totals_reconcile:
              name: bad_total_past_tolerance
              arguments:
                parent: ref('check_sales')
                tolerance: 4.5
              config:
                severity: warn
          - ssev.totals_reconcile:
              name: bad_total_of_a_fan_out
              arguments:
                parent: ref('check_sales')
                expression: amount * 2
                filter: status = 'paid'
              config:
                severity: warn
