fail:
- sql: with t as (select minutes, id as hours from visits where deleted_at is null) select (select
    sum(hours) from t) + (select sum(minutes) from t) as spent
  level: error
pass:
- sql: with t as (select minutes, id as hours from visits where deleted_at is null) select (select
    sum(hours) from t) + (select sum(minutes / 60.0) from t) as spent
- sql: with t as (select minutes, id as hours from visits where deleted_at is null) select (select
    sum(hours) from t) + (select sum(hours) from t) as spent
