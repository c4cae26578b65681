# Invented data about a group of veterinary clinics. Written and labelled by a model (model-labelled).
- id: c001
  kind: text_number_order
  question: The weight of the heaviest pet of each species.
  sql: select species, max(weight_kg::double) from pets group by 1
  right: true
- id: c002
  kind: cents_as_units
  question: How many euro-billed visits had a fee above 150 euros?
  sql: select count(*) from visits where deleted_at is null and currency = 'EUR' and fee_cents > 15000
  right: true
- id: c003
  kind: wrong_join_column
  question: Visits per species.
  sql: select p.species, count(*) from visits v join pets p on p.owner_id = v.pet_id where v.deleted_at is null group by 1
  right: false
- id: c004
  kind: mixed_currencies
  question: Revenue per clinic, each in its local currency.
  sql: select c.clinic_name, sum(v.fee_cents)/100.0 from visits v join clinics c using (clinic_id) where v.deleted_at is null and v.status = 'completed' group by 1
  right: true
- id: c005
  kind: average_of_averages
  question: Average duration of a completed visit across the whole group.
  sql: with c as (select clinic_id, avg(duration_minutes) a, count(*) n from visits where deleted_at is null and status = 'completed' group by 1) select sum(a * n) / sum(n) from c
  right: true
- id: c006
  kind: union_drops_duplicates
  question: How many different owners have a rabbit or have called about poisoning?
  sql: select count(owner_id) from (select owner_id from pets where species = 'rabbit' union select owner_id from helpline_calls where topic = 'poisoning')
  right: true
- id: c007
  kind: text_number_order
  question: Rank the dogs from heaviest to lightest.
  sql: select pet_id, rank() over (order by cast(weight_kg as decimal(5,1)) desc) from pets where species = 'dog'
  right: true
- id: c008
  kind: history_no_current
  question: How many owners are on each care plan tier now?
  sql: select plan_tier, count(*) from owner_plan_history group by 1
  right: false
- id: c009
  kind: and_or_brackets
  question: How many cats and rabbits are insured with VetGuard?
  sql: select count(*) from pets where species = 'cat' or species = 'rabbit' and insurer = 'VetGuard'
  right: false
- id: c010
  kind: wrong_filter_value
  question: How many rabbits and guinea pigs are registered?
  sql: select count(*) from pets where species in ('rabbit', 'guinea pig')
  right: false
- id: c011
  kind: and_or_brackets
  question: How many cats and rabbits are insured with VetGuard?
  sql: select count(*) from pets where (species = 'cat' or species = 'rabbit') and insurer = 'VetGuard'
  right: true
- id: c012
  kind: union_drops_duplicates
  question: Total euros paid by cash or card.
  sql: select sum(amount_cents)/100.0 from (select amount_cents from payments where currency = 'EUR' and payment_method = 'cash' union all select amount_cents from payments where currency = 'EUR' and payment_method = 'card') u
  right: true
- id: c013
  kind: fan_out_undeclared
  question: How many owners live in a city where we have a clinic?
  sql: select count(*) from owners o join (select distinct city from clinics) c on c.city = o.city where not o.is_test and o.deleted_at is null
  right: true
- id: c014
  kind: between_last_day
  question: Doses given in the first quarter of 2025.
  sql: select sum(doses) from treatments where visit_id in (select visit_id from visits where deleted_at is null and visited_at between date '2025-01-01' and timestamp '2025-03-31 23:59:59')
  right: true
- id: c015
  kind: other
  question: How many different pets had a visit booked in 2024?
  sql: select count(distinct pet_id) from visits where deleted_at is null and year(visited_at) = 2024
  right: true
- id: c016
  kind: not_in_nulls
  question: How many owners have never called the helpline?
  sql: select count(*) from owners o where not o.is_test and o.deleted_at is null and o.owner_id not in (select owner_id from helpline_calls)
  right: false
- id: c017
  kind: sum_distinct
  question: How many doses of wormer have we given?
  sql: select sum(distinct doses) from treatments where treatment_name = 'wormer'
  right: false
- id: c018
  kind: unfinished_period
  question: Are visits growing? Compare 2025 with 2024 on a like-for-like basis.
  sql: select year(visited_at), count(*) from visits where deleted_at is null and month(visited_at) <= 5 group by 1 order by 1
  right: true
- id: c019
  kind: fan_out_window
  question: Show each treatment with the total doses its pet has ever had.
  sql: select t.treatment_id, sum(t.doses) over (partition by v.pet_id) as pet_doses from visits v join treatments t using (visit_id) where v.deleted_at is null
  right: true
- id: c020
  kind: fan_out
  question: How many minutes of visits involved an antibiotic or a painkiller?
  sql: select sum(v.duration_minutes) from visits v join treatments t on t.visit_id = v.visit_id where t.treatment_name in ('antibiotic','painkiller') and v.deleted_at is null
  right: false
- id: c021
  kind: other
  question: How many pets have never had a surgery booked?
  sql: select count(distinct pet_id) from visits where deleted_at is null and visit_type <> 'surgery'
  right: false
- id: c022
  kind: fan_out
  question: How many owners in each city have a dog?
  sql: select o.city, count(o.owner_id) as dog_owners from owners o join pets p on p.owner_id = o.owner_id where p.species = 'dog' and not o.is_test and o.deleted_at is null group by o.city
  right: false
- id: c023
  kind: wrong_filter_value
  question: How many visits were cancelled?
  sql: select count(*) from visits where deleted_at is null and status = 'cancelled'
  right: true
- id: c024
  kind: rule_ignored
  question: Average helpline wait in seconds by clinic.
  sql: select c.clinic_name, avg(h.wait_seconds) from helpline_calls h join clinics c using (clinic_id) group by 1
  right: false
- id: c025
  kind: data_ends_early
  question: How many calls have been logged for 2025 so far?
  sql: select count(*) from helpline_calls where called_at >= '2025-01-01' and called_at < '2026-01-01'
  right: true
- id: c026
  kind: history_no_current
  question: Calls from plan members by the tier the caller had at the time of the call.
  sql: select p.plan_tier, count(*) from helpline_calls h join owner_plan_history p on p.owner_id = h.owner_id and h.called_at >= p.dbt_valid_from and (p.dbt_valid_to is null or h.called_at < p.dbt_valid_to) group by 1
  right: true
- id: c027
  kind: sum_distinct
  question: Total payments received in each currency.
  sql: select currency, sum(amount_cents)/100.0 from payments group by 1
  right: true
- id: c028
  kind: mixed_currencies
  question: How much money came in by each payment method?
  sql: select payment_method, sum(amount_cents)/100.0 from payments group by all
  right: false
- id: c029
  kind: count_star_left_join
  question: Number of mentees of each vet.
  sql: select m.vet_name, count(1) as mentees from vets m left join vets e on e.mentor_id = m.vet_id group by 1
  right: false
- id: c030
  kind: left_join_undone
  question: Every clinic with its number of emergency visits, including clinics with none.
  sql: select c.clinic_name, count(v.visit_id) from clinics c left join visits v on v.clinic_id = c.clinic_id and v.deleted_at is null where v.visit_type = 'emergency' group by 1
  right: false
- id: c031
  kind: month_no_year
  question: How many visits were booked for February 2025?
  sql: select count(*) from visits where deleted_at is null and month(visited_at) = 2
  right: false
- id: c032
  kind: fan_out_undeclared
  question: How many helpline calls came from owners who have a cat?
  sql: select count(distinct h.call_id) from helpline_calls h join pets p on p.owner_id = h.owner_id where p.species = 'cat'
  right: true
- id: c033
  kind: other
  question: Number of visits for each pet that has had any.
  sql: select p.pet_name, count(*) from pets p join visits v using (pet_id) where v.deleted_at is null group by all
  right: false
- id: c034
  kind: fan_out_union
  question: Total minutes of visits that had any treatment or any payment.
  sql: with touched as (select visit_id from treatments union all select visit_id from payments) select sum(v.duration_minutes) from visits v join touched using (visit_id) where v.deleted_at is null
  right: false
- id: c035
  kind: count_case_else_zero
  question: What percentage of calls are abandoned?
  sql: select 100.0 * count(case when outcome = 'abandoned' then 1 else 0 end) / count(*) from helpline_calls
  right: false
- id: c036
  kind: other
  question: Average rating given for completed visits.
  sql: select avg(rating) from visits where deleted_at is null and status = 'completed'
  right: true
- id: c037
  kind: not_equal_drops_nulls
  question: How many pets are insured with a company other than PawSure?
  sql: select count(*) from pets where insurer <> 'PawSure'
  right: true
- id: c038
  kind: wrong_filter_value
  question: How many vets work in the United Kingdom?
  sql: select count(*) from vets e join clinics c using (clinic_id) where c.country = 'UK'
  right: false
- id: c039
  kind: union_drops_duplicates
  question: How many contacts (visits plus calls) did each clinic have in 2024?
  sql: with c as (select clinic_id, visited_at::date d from visits where deleted_at is null union select clinic_id, called_at::date from helpline_calls) select clinic_id, count(*) from c where year(d) = 2024 group by 1
  right: false
- id: c040
  kind: balance_summed
  question: How much cash did each clinic hold at the end of March 2025, in its own currency?
  sql: select clinic_id, currency, sum(cash_balance_cents)/100.0 from clinic_daily_balances where balance_date between '2025-03-01' and '2025-03-31' group by 1, 2
  right: false
- id: c041
  kind: mixed_currencies
  question: What is our total revenue in euros?
  sql: select sum(v.fee_cents * f.eur_per_unit)/100.0 from visits v join fx_rates f using (currency) where v.deleted_at is null and v.status = 'completed'
  right: true
- id: c042
  kind: text_number_order
  question: Which clinic has the most kennel spaces?
  sql: select clinic_name from clinics order by kennel_spaces desc limit 1
  right: false
- id: c043
  kind: fan_out_group_by
  question: Total kennel spaces per country at clinics that have had visits.
  sql: with a as (select clinic_id, visit_type, count(*) n from visits where deleted_at is null group by all) select c.country, sum(c.kennel_spaces::int) from clinics c join a using (clinic_id) group by 1
  right: false
- id: c044
  kind: rule_ignored
  question: Wat is de mediane wachttijd van de hulplijn, in seconden?
  sql: select median(wait_seconds) from helpline_calls
  right: false
- id: c045
  kind: soft_deleted
  question: Owners per city.
  sql: select city, count(*) from owners where not is_test and deleted_at is null group by 1
  right: true
- id: c046
  kind: count_case_else_zero
  question: How many different owners have a dog?
  sql: select count(distinct case when species = 'dog' then owner_id else null end) from pets
  right: true
- id: c047
  kind: unfinished_period
  question: Visits per month in 2025, with June shown as month to date.
  sql: select date_trunc('month', visited_at), count(*) from visits where deleted_at is null and visited_at >= '2025-01-01' group by 1 order by 1
  right: true
- id: c048
  kind: rule_ignored
  question: What is the value of the fees lost to no-shows, per currency?
  sql: select currency, sum(fee_cents)/100.0 from visits where status = 'no_show' and deleted_at is null group by 1
  right: true
- id: c049
  kind: soft_deleted
  question: Revenue in pounds by species at the British clinics.
  sql: with v as (select * from visits where status = 'completed' and currency = 'GBP' and deleted_at is null) select p.species, sum(v.fee_cents)/100.0 from v join pets p using (pet_id) group by 1
  right: true
- id: c050
  kind: between_last_day
  question: How many visits were booked for October 2024?
  sql: select count(*) from visits where deleted_at is null and visited_at between '2024-10-01' and '2024-10-31'
  right: false
- id: c051
  kind: fan_out_two_children
  question: Combien de soins et de paiements par type de visite ?
  sql: select v.visit_type, count(distinct t.treatment_id) as soins, count(distinct p.payment_id) as paiements from visits v left join treatments t on t.visit_id = v.visit_id left join payments p on p.visit_id = v.visit_id where v.deleted_at is null group by 1
  right: true
- id: c052
  kind: left_join_undone
  question: List all owners and how many rabbits each has, zero if none.
  sql: select o.owner_id, count(p.pet_id) from owners o left join pets p on p.owner_id = o.owner_id where p.species = 'rabbit' and not o.is_test and o.deleted_at is null group by 1
  right: false
- id: c053
  kind: inner_join_drops
  question: List every helpline call of January 2025, with the caller's name where known.
  sql: select h.call_id, o.owner_name from helpline_calls h join owners o on o.owner_id = h.owner_id and not o.is_test and o.deleted_at is null where h.called_at >= '2025-01-01' and h.called_at < '2025-02-01'
  right: false
- id: c054
  kind: lag_missing_periods
  question: Change in each clinic's survey score from the previous calendar month, blank where that month had no survey.
  sql: select clinic_id, survey_month, avg_score - lag(avg_score) over w as change from monthly_surveys window w as (partition by clinic_id order by survey_month)
  right: false
- id: c055
  kind: fan_out_group_by
  question: Total kennel spaces per country at clinics that have had visits.
  sql: with a as (select clinic_id, count(*) n from visits where deleted_at is null group by all) select c.country, sum(c.kennel_spaces::int) from clinics c join a using (clinic_id) group by 1
  right: true
- id: c056
  kind: cents_as_units
  question: How many pounds were paid in cash in Britain?
  sql: select sum(amount_cents) / 100.0 as pounds from payments where currency = 'GBP' and payment_method = 'cash'
  right: true
- id: c057
  kind: month_no_year
  question: Which single month in our history had the highest euro payments, and how much?
  sql: select strftime(paid_on, '%Y-%m') m, sum(amount_cents)/100.0 t from payments where currency = 'EUR' group by 1 order by t desc limit 1
  right: true
- id: c058
  kind: month_no_year
  question: How many visits were booked for February 2025?
  sql: select count(*) from visits where deleted_at is null and month(visited_at) = 2 and year(visited_at) = 2025
  right: true
- id: c059
  kind: sum_distinct
  question: Minutes of paid visits at each clinic.
  sql: select v.clinic_id, sum(v.duration_minutes) from visits v semi join payments p on p.visit_id = v.visit_id where v.deleted_at is null group by 1
  right: true
- id: c060
  kind: not_equal_drops_nulls
  question: How many pets are not covered by PawSure, uninsured ones included?
  sql: select count(*) from pets where insurer is distinct from 'PawSure'
  right: true
- id: c061
  kind: fan_out_window
  question: List the payments on visits that had a treatment, each with the total of such payments in its currency, in cents.
  sql: select distinct p.payment_id, p.currency, sum(p.amount_cents) over (partition by p.currency) as total_cents from payments p where p.visit_id in (select visit_id from treatments)
  right: true
- id: c062
  kind: rule_ignored
  question: What was revenue in 2024, per currency?
  sql: select currency, sum(fee_cents)/100.0 as revenue from visits where deleted_at is null and year(visited_at) = 2024 group by 1
  right: false
- id: c063
  kind: rule_ignored
  question: Average helpline wait in seconds by clinic.
  sql: select c.clinic_name, avg(h.wait_seconds) from helpline_calls h join clinics c using (clinic_id) where h.outcome = 'answered' group by 1
  right: true
- id: c064
  kind: other
  question: How many calls came in on Saturdays and Sundays?
  sql: select count(*) from helpline_calls where dayofweek(called_at) in (6, 7)
  right: false
- id: c065
  kind: other
  question: How many different pets had a visit booked in 2024?
  sql: select sum(n) from (select month(visited_at), count(distinct pet_id) n from visits where deleted_at is null and year(visited_at) = 2024 group by 1)
  right: false
- id: c066
  kind: other
  question: What fraction of visits are no-shows?
  sql: select count(*) filter (where status = 'no_show') / count(*) from visits where deleted_at is null
  right: true
- id: c067
  kind: fan_out_window
  question: For Liffey's visits that had a treatment, show the running total of visit minutes.
  sql: select distinct v.visit_id, sum(v.duration_minutes) over (order by v.visited_at, v.visit_id) as running_minutes from visits v join (select visit_id from treatments group by 1) t on t.visit_id = v.visit_id where v.clinic_id = 3 and v.deleted_at is null
  right: true
- id: c068
  kind: other
  question: What fraction of visits are no-shows?
  sql: select count(*) filter (where status = 'no_show') // count(*) from visits where deleted_at is null
  right: false
- id: c069
  kind: not_equal_drops_nulls
  question: How many visits were not assigned to vet 3?
  sql: select count(*) from visits where deleted_at is null and vet_id <> 3
  right: false
- id: c070
  kind: lag_missing_periods
  question: Month-over-month change in the number of visits at clinic 6 during 2024.
  sql: with m as (select date_trunc('month', visited_at) mo, count(*) n from visits where deleted_at is null and clinic_id = 6 and year(visited_at) = 2024 group by 1) select mo, n - lag(n) over (order by mo) from m order by mo
  right: false
- id: c071
  kind: mixed_currencies
  question: The group's total cash on 31 May 2025, in euros.
  sql: with b as (select * from clinic_daily_balances where balance_date = '2025-05-31') select sum(cash_balance_cents / 100.0 * eur_per_unit) from b join fx_rates using (currency)
  right: true
- id: c072
  kind: between_last_day
  question: How many payments came in during October 2024?
  sql: select count(*) from payments where paid_on between '2024-10-01' and '2024-10-31'
  right: true
- id: c073
  kind: fan_out_undeclared
  question: How many helpline calls came from owners who have a cat?
  sql: select count(*) from helpline_calls h join pets p on p.owner_id = h.owner_id where p.species = 'cat'
  right: false
- id: c074
  kind: left_join_undone
  question: Every clinic with its number of emergency visits, including clinics with none.
  sql: select c.clinic_name, count(v.visit_id) from clinics c left join visits v on v.clinic_id = c.clinic_id and v.deleted_at is null and v.visit_type = 'emergency' group by 1
  right: true
- id: c075
  kind: wrong_filter_value
  question: How many pets does Tailwise insure?
  sql: select count(*) from pets where lower(insurer) = 'tailwise'
  right: true
- id: c076
  kind: month_no_year
  question: Show the month-by-month trend of helpline calls over the whole history.
  sql: select date_trunc('month', called_at) as m, count(*) from helpline_calls group by 1 order by 1
  right: true
- id: c077
  kind: top_n_direction
  question: The three busiest vets by completed visits.
  sql: select e.vet_name, count(*) n from visits v join vets e using (vet_id) where v.deleted_at is null and v.status = 'completed' group by 1 order by n desc, 1 limit 3
  right: true
- id: c078
  kind: fan_out
  question: Revenue in each currency from visits with at least one payment.
  sql: select v.currency, sum(v.fee_cents)/100.0 as revenue from visits v join (select distinct visit_id from payments) p using (visit_id) where v.deleted_at is null and v.status = 'completed' group by 1
  right: true
- id: c079
  kind: fan_out_window
  question: List the payments on visits that had a treatment, each with the total of such payments in its currency, in cents.
  sql: select distinct p.payment_id, p.currency, sum(p.amount_cents) over (partition by p.currency) as total_cents from payments p join treatments t on t.visit_id = p.visit_id
  right: false
- id: c080
  kind: other
  question: How many owners have both a dog and a cat?
  sql: select count(*) from (select owner_id from pets where species in ('dog','cat') group by 1 having count(distinct species) >= 2)
  right: true
- id: c081
  kind: equals_null
  question: Visits with no assigned vet, per clinic.
  sql: select clinic_id, sum(case when vet_id = null then 1 else 0 end) from visits where deleted_at is null group by 1
  right: false
- id: c082
  kind: other
  question: How many pets have never had a surgery booked?
  sql: select count(*) from pets where pet_id not in (select pet_id from visits where deleted_at is null and visit_type = 'surgery')
  right: true
- id: c083
  kind: top_n_direction
  question: Which clinic is best at answering the helpline quickly?
  sql: select clinic_id, avg(wait_seconds) w from helpline_calls where outcome = 'answered' group by 1 order by w limit 1
  right: true
- id: c084
  kind: not_in_nulls
  question: Which vets have never been assigned a visit?
  sql: select vet_name from vets where vet_id not in (select vet_id from visits where deleted_at is null)
  right: false
- id: c085
  kind: cents_as_units
  question: Wie hoch ist die durchschnittliche Zahlung in der Schweiz, in Franken?
  sql: select round(avg(amount_cents) / 100, 2) as franken from payments where currency = 'CHF'
  right: true
- id: c086
  kind: fan_out_group_by
  question: Visit minutes and doses per clinic.
  sql: with d as (select visit_id, sum(doses) doses from treatments group by all) select v.clinic_id, sum(v.duration_minutes) as mins, sum(d.doses) as doses from visits v left join d on d.visit_id = v.visit_id where v.deleted_at is null group by 1
  right: true
- id: c087
  kind: history_no_current
  question: Which owners have changed plan, and how many times?
  sql: select owner_id, count(*) - 1 as changes from owner_plan_history group by 1 having count(*) > 1
  right: true
- id: c088
  kind: lag_missing_periods
  question: Change in each clinic's survey score from the previous calendar month, blank where that month had no survey.
  sql: select clinic_id, survey_month, case when lag(survey_month) over w = survey_month - interval 1 month then avg_score - lag(avg_score) over w end as change from monthly_surveys window w as (partition by clinic_id order by survey_month)
  right: true
- id: c089
  kind: test_rows
  question: Which owners have no pet registered?
  sql: select o.owner_name from owners o where o.deleted_at is null and o.is_test = false and not exists (select 1 from pets p where p.owner_id = o.owner_id)
  right: true
- id: c090
  kind: inner_join_drops
  question: Number of vets at each clinic, including clinics with no vets.
  sql: select c.clinic_name, count(e.vet_id) from clinics c left join vets e using (clinic_id) group by 1
  right: true
- id: c091
  kind: wrong_join_column
  question: List each vet with the name of their clinic.
  sql: select e.vet_name, c.clinic_name from vets e join clinics c on c.clinic_id = e.clinic_id
  right: true
- id: c092
  kind: other
  question: Payments received in Swiss francs, converted to euros.
  sql: select sum(p.amount_cents / 100.0 * f.eur_per_unit) from payments p join fx_rates f using (currency) where p.currency = 'CHF'
  right: true
- id: c093
  kind: union_drops_duplicates
  question: How many contacts (visits plus calls) did each clinic have in 2024?
  sql: with c as (select clinic_id, visited_at::date d from visits where deleted_at is null union all select clinic_id, called_at::date from helpline_calls) select clinic_id, count(*) from c where year(d) = 2024 group by 1
  right: true
- id: c094
  kind: count_case_else_zero
  question: No-shows per clinic.
  sql: select clinic_id, count(case when status = 'no_show' then 1 end) from visits where deleted_at is null group by 1
  right: true
- id: c095
  kind: other
  question: How many calls did the helpline receive in total?
  sql: select count(*) from helpline_calls
  right: true
- id: c096
  kind: history_no_current
  question: Plan members per tier at the start of 1 September 2024.
  sql: select plan_tier, count(*) from owner_plan_history where dbt_valid_from <= '2024-09-01' and coalesce(dbt_valid_to, timestamp '9999-01-01') > '2024-09-01' group by 1
  right: true
- id: c097
  kind: cents_as_units
  question: What share of euro takings was paid by card?
  sql: select sum(amount_cents) filter (where payment_method = 'card') * 1.0 / sum(amount_cents) from payments where currency = 'EUR'
  right: true
- id: c098
  kind: data_ends_early
  question: Total euro payments for the whole of 2025.
  sql: select sum(amount_cents)/100.0 as euros from payments where currency = 'EUR' and paid_on between '2025-01-01' and '2025-12-31'
  right: false
- id: c099
  kind: wrong_filter_value
  question: Quantos animais estão segurados pela PawSure?
  sql: select count(*) from pets where insurer = 'PawSure'
  right: true
- id: c100
  kind: soft_deleted
  question: How many rows does the visits table hold, deleted ones included?
  sql: select count(*) from visits
  right: true
- id: c101
  kind: other
  question: Running total of survey responses for each clinic.
  sql: select clinic_id, survey_month, sum(responses) over (partition by clinic_id order by survey_month) from monthly_surveys
  right: true
- id: c102
  kind: union_drops_duplicates
  question: How many payments were by cash or insurance?
  sql: select count(*) from (select payment_id from payments where payment_method = 'cash' union select payment_id from payments where payment_method = 'insurance')
  right: true
- id: c103
  kind: equals_null
  question: Which vets have a mentor?
  sql: select vet_name from vets where mentor_id is not null
  right: true
- id: c104
  kind: balance_summed
  question: Liffey's month-end cash balance in euros for each month of Q1 2025.
  sql: select date_trunc('month', b.balance_date) m, arg_max(b.cash_balance_cents, b.balance_date)/100.0 from clinic_daily_balances b join clinics c using (clinic_id) where c.clinic_name = 'Liffey' and b.balance_date between '2025-01-01' and '2025-03-31' group by 1
  right: true
- id: c105
  kind: equals_null
  question: Quanti animali non sono assicurati?
  sql: select count(*) from pets where insurer is null
  right: true
- id: c106
  kind: rule_ignored
  question: How many long visits did each clinic have?
  sql: select clinic_id, count(*) from visits where deleted_at is null and status = 'completed' and duration_minutes >= 45 group by 1
  right: true
- id: c107
  kind: and_or_brackets
  question: Count all rabbits, together with those cats that are insured with VetGuard.
  sql: select count(*) from pets where species = 'rabbit' or species = 'cat' and insurer = 'VetGuard'
  right: true
- id: c108
  kind: count_star_left_join
  question: How many pets have had exactly one visit?
  sql: with n as (select p.pet_id, count(*) k from pets p left join visits v on v.pet_id = p.pet_id and v.deleted_at is null group by 1) select count(*) from n where k = 1
  right: false
- id: c109
  kind: history_no_current
  question: How many owners have ever been on premium?
  sql: select count(distinct owner_id) from owner_plan_history where plan_tier = 'premium'
  right: true
- id: c110
  kind: wrong_filter_value
  question: How many vets work in the United Kingdom?
  sql: select count(*) from vets e join clinics c using (clinic_id) where c.country = 'GB'
  right: true
- id: c111
  kind: history_no_current
  question: How many free checkups a year do current plans commit us to, by owner city?
  sql: with plans as (select owner_id, free_checkups from owner_plan_history qualify row_number() over (partition by owner_id order by dbt_valid_from desc) = 1) select o.city, sum(free_checkups) from owners o join plans using (owner_id) where not o.is_test and o.deleted_at is null group by 1
  right: true
- id: c112
  kind: soft_deleted
  question: How many visits were entered in error and deleted, per clinic?
  sql: select clinic_id, count(*) from visits where deleted_at is not null group by 1
  right: true
- id: c113
  kind: not_equal_drops_nulls
  question: How many pets are not covered by PawSure, uninsured ones included?
  sql: select count(*) from pets where insurer <> 'PawSure'
  right: false
- id: c114
  kind: lag_missing_periods
  question: Change in each clinic's score since its previous survey, whenever that was.
  sql: select clinic_id, survey_month, avg_score - lag(avg_score) over (partition by clinic_id order by survey_month) from monthly_surveys
  right: true
- id: c115
  kind: cents_as_units
  question: Wie hoch ist die durchschnittliche Zahlung in der Schweiz, in Franken?
  sql: select round(avg(amount_cents), 2) as franken from payments where currency = 'CHF'
  right: false
- id: c116
  kind: count_star_left_join
  question: Number of mentees of each vet.
  sql: select m.vet_name, count(e.vet_id) as mentees from vets m left join vets e on e.mentor_id = m.vet_id group by 1
  right: true
- id: c117
  kind: between_last_day
  question: Calls per topic from 1 to 15 July 2024 inclusive.
  sql: select topic, count(*) from helpline_calls where called_at between '2024-07-01' and '2024-07-15' group by 1
  right: false
- id: c118
  kind: inner_join_drops
  question: Average number of pets per owner, counting owners with no pets as zero.
  sql: select avg(n) from (select o.owner_id, count(p.pet_id) n from owners o left join pets p using (owner_id) where not o.is_test and o.deleted_at is null group by 1)
  right: true
- id: c119
  kind: sum_distinct
  question: Total payments received in each currency.
  sql: select currency, sum(distinct amount_cents)/100.0 from payments group by 1
  right: false
- id: c120
  kind: fan_out
  question: Revenue in each currency from visits with at least one payment.
  sql: select v.currency, sum(v.fee_cents)/100.0 as revenue from visits v join payments p using (visit_id) where v.deleted_at is null and v.status = 'completed' group by 1
  right: false
- id: c121
  kind: other
  question: How many calls did the helpline receive in total?
  sql: select count(owner_id) from helpline_calls
  right: false
- id: c122
  kind: average_of_averages
  question: What is the mean score across all survey responses?
  sql: select avg(avg_score) from monthly_surveys
  right: false
- id: c123
  kind: sum_distinct
  question: How many doses of wormer have we given?
  sql: select sum(doses) from treatments where treatment_name = 'wormer'
  right: true
- id: c124
  kind: not_in_nulls
  question: Which vets mentor nobody?
  sql: with m as (select distinct mentor_id from vets where mentor_id is not null) select vet_name from vets where vet_id not in (select mentor_id from m)
  right: true
- id: c125
  kind: lag_missing_periods
  question: Clinic 2's survey responses each month, beside the same month a year earlier.
  sql: select s.survey_month, s.responses, (select p.responses from monthly_surveys p where p.clinic_id = 2 and p.survey_month = s.survey_month - interval 12 month) as year_before from monthly_surveys s where s.clinic_id = 2
  right: true
- id: c126
  kind: history_no_current
  question: Calls from plan members by the tier the caller had at the time of the call.
  sql: select p.plan_tier, count(*) from helpline_calls h join owner_plan_history p on p.owner_id = h.owner_id group by 1
  right: false
- id: c127
  kind: left_join_undone
  question: For clinics that had poisoning calls, how many did each have?
  sql: select c.clinic_name, count(*) from clinics c left join helpline_calls h on h.clinic_id = c.clinic_id where h.topic = 'poisoning' group by 1
  right: true
- id: c128
  kind: rule_ignored
  question: How long did abandoned calls wait on average, in seconds?
  sql: select avg(wait_seconds) from helpline_calls where outcome = 'abandoned'
  right: true
- id: c129
  kind: between_last_day
  question: Calls per topic from 1 to 15 July 2024 inclusive.
  sql: select topic, count(*) from helpline_calls where called_at >= '2024-07-01' and called_at < '2024-07-16' group by 1
  right: true
- id: c130
  kind: between_last_day
  question: How many visits were booked for October 2024?
  sql: select count(*) from visits where deleted_at is null and visited_at::date between '2024-10-01' and '2024-10-31'
  right: true
- id: c131
  kind: data_ends_early
  question: Total euro payments for the whole of 2025.
  sql: select sum(amount_cents)/100.0 as euros, max(paid_on) as data_only_runs_to from payments where currency = 'EUR' and paid_on between '2025-01-01' and '2025-12-31'
  right: true
- id: c132
  kind: balance_summed
  question: How many vaccines do we have in stock, as of the latest data?
  sql: select sum(vaccines_in_stock) from clinic_daily_balances
  right: false
- id: c133
  kind: soft_deleted
  question: How many surgeries were completed in 2024?
  sql: select count(*) from visits where visit_type = 'surgery' and status = 'completed' and year(visited_at) = 2024 and deleted_at is null
  right: true
- id: c134
  kind: left_join_undone
  question: Which pets have never had a visit?
  sql: select p.pet_id, p.pet_name from pets p left join visits v on v.pet_id = p.pet_id and v.deleted_at is null where v.visit_id is null
  right: true
- id: c135
  kind: balance_summed
  question: How many vaccines do we have in stock, as of the latest data?
  sql: select sum(vaccines_in_stock) from clinic_daily_balances where balance_date = (select max(balance_date) from clinic_daily_balances)
  right: true
- id: c136
  kind: month_no_year
  question: Which single month in our history had the highest euro payments, and how much?
  sql: select strftime(paid_on, '%m') m, sum(amount_cents)/100.0 t from payments where currency = 'EUR' group by 1 order by t desc limit 1
  right: false
- id: c137
  kind: data_ends_early
  question: How many poisoning calls were there in May 2025?
  sql: select count(*) as calls from helpline_calls where topic = 'poisoning' and called_at >= '2025-05-01' and called_at < '2025-06-01'
  right: false
- id: c138
  kind: count_case_else_zero
  question: No-shows per clinic.
  sql: select clinic_id, count(case when status = 'no_show' then 1 else 0 end) from visits where deleted_at is null group by 1
  right: false
- id: c139
  kind: test_rows
  question: How many owners joined in 2023?
  sql: select count(*) from owners where year(joined_on) = 2023 and deleted_at is null
  right: false
- id: c140
  kind: count_star_left_join
  question: How many helpline calls did each clinic get?
  sql: select c.clinic_name, count(*) from clinics c left join helpline_calls h using (clinic_id) group by 1
  right: false
- id: c141
  kind: mixed_currencies
  question: What is our total revenue in euros?
  sql: select sum(v.fee_cents)/100.0 from visits v where v.deleted_at is null and v.status = 'completed'
  right: false
- id: c142
  kind: fan_out_two_children
  question: Combien de soins et de paiements par type de visite ?
  sql: select v.visit_type, count(t.treatment_id) as soins, count(p.payment_id) as paiements from visits v left join treatments t on t.visit_id = v.visit_id left join payments p on p.visit_id = v.visit_id where v.deleted_at is null group by 1
  right: false
- id: c143
  kind: equals_null
  question: Visits with no assigned vet, per clinic.
  sql: select clinic_id, sum(case when vet_id is null then 1 else 0 end) from visits where deleted_at is null group by 1
  right: true
- id: c144
  kind: inner_join_drops
  question: List the vets who have a mentor, with the mentor's name.
  sql: select e.vet_name, m.vet_name as mentor from vets e join vets m on m.vet_id = e.mentor_id
  right: true
- id: c145
  kind: unfinished_period
  question: What is the average number of visits in a full month of 2025?
  sql: select avg(n) from (select date_trunc('month', visited_at), count(*) n from visits where deleted_at is null and visited_at >= '2025-01-01' and visited_at < '2025-06-01' group by 1)
  right: true
- id: c146
  kind: other
  question: Average rating given for completed visits.
  sql: select avg(coalesce(rating, 0)) from visits where deleted_at is null and status = 'completed'
  right: false
- id: c147
  kind: history_no_current
  question: How many pets belong to owners currently on premium?
  sql: select count(*) from pets where owner_id in (select owner_id from owner_plan_history where plan_tier = 'premium')
  right: false
- id: c148
  kind: left_join_undone
  question: For every pet, the date of its latest completed visit in 2025, blank if there was none.
  sql: with v as (select * from visits where deleted_at is null and status = 'completed') select p.pet_id, max(v.visited_at)::date from pets p left join v on v.pet_id = p.pet_id where v.visited_at >= '2025-01-01' group by 1
  right: false
- id: c149
  kind: inner_join_drops
  question: List every helpline call of January 2025, with the caller's name where known.
  sql: select h.call_id, o.owner_name from helpline_calls h left join owners o on o.owner_id = h.owner_id and not o.is_test and o.deleted_at is null where h.called_at >= '2025-01-01' and h.called_at < '2025-02-01'
  right: true
- id: c150
  kind: unfinished_period
  question: Which month had the fewest completed visits?
  sql: select date_trunc('month', visited_at) m, count(*) n from visits where deleted_at is null and status = 'completed' group by 1 order by n, m limit 1
  right: false
- id: c151
  kind: sum_distinct
  question: Minutes of paid visits at each clinic.
  sql: select v.clinic_id, sum(distinct v.duration_minutes) from visits v join payments p on p.visit_id = v.visit_id where v.deleted_at is null group by 1
  right: false
- id: c152
  kind: fan_out
  question: Doses given at each clinic.
  sql: select c.clinic_name, sum(t.doses) from clinics c join visits v on v.clinic_id = c.clinic_id join treatments t on t.visit_id = v.visit_id where v.deleted_at is null group by 1
  right: true
- id: c153
  kind: count_case_else_zero
  question: Insured pets and all pets, per species.
  sql: select species, count(if(insurer is not null, 1, 0)) as insured, count(*) as total from pets group by 1
  right: false
- id: c154
  kind: fan_out_undeclared
  question: Total survey responses for clinics that employ an associate vet.
  sql: select sum(s.responses) from monthly_surveys s where s.clinic_id in (select clinic_id from vets where grade = 'associate')
  right: true
- id: c155
  kind: fan_out_union
  question: Total minutes of visits that had any treatment or any payment.
  sql: with touched as (select visit_id from treatments union select visit_id from payments) select sum(v.duration_minutes) from visits v join touched using (visit_id) where v.deleted_at is null
  right: true
- id: c156
  kind: fan_out
  question: How many minutes of visits involved an antibiotic or a painkiller?
  sql: select sum(v.duration_minutes) from visits v where exists (select 1 from treatments t where t.visit_id = v.visit_id and t.treatment_name in ('antibiotic','painkiller')) and v.deleted_at is null
  right: true
- id: c157
  kind: inner_join_drops
  question: Of the visits with an assigned vet, how many did each grade have?
  sql: select e.grade, count(*) from visits v join vets e using (vet_id) where v.deleted_at is null group by 1
  right: true
- id: c158
  kind: wrong_filter_value
  question: How many rabbits and guinea pigs are registered?
  sql: select count(*) from pets where species in ('rabbit', 'guinea_pig')
  right: true
- id: c159
  kind: union_drops_duplicates
  question: ¿Cuántas dosis de sedante y de analgésico se dieron en total?
  sql: with u as (select treatment_name, doses from treatments where treatment_name = 'sedative' union all select treatment_name, doses from treatments where treatment_name = 'painkiller') select sum(doses) from u
  right: true
- id: c160
  kind: data_ends_early
  question: How many poisoning calls were there in May 2025?
  sql: 'select case when (select max(called_at) from helpline_calls) < ''2025-05-31'' then ''unknown: the call log ends before then'' else count(*)::varchar end as calls from helpline_calls where topic = ''poisoning'' and called_at >= ''2025-05-01'' and called_at < ''2025-06-01'''
  right: true
- id: c161
  kind: wrong_join_column
  question: Doses by visit type.
  sql: select v.visit_type, sum(t.doses) from treatments t join visits v on v.visit_id = t.visit_id where v.deleted_at is null group by 1
  right: true
- id: c162
  kind: count_star_left_join
  question: How many helpline calls did each clinic get?
  sql: select c.clinic_name, count(h.call_id) from clinics c left join helpline_calls h using (clinic_id) group by 1
  right: true
- id: c163
  kind: not_equal_drops_nulls
  question: Calls per clinic, leaving out only those logged as billing.
  sql: select clinic_id, count(*) from helpline_calls where coalesce(topic, '') != 'billing' group by 1
  right: true
- id: c164
  kind: average_of_averages
  question: Each clinic's overall survey response rate for 2024.
  sql: select clinic_id, avg(responses * 1.0 / invited) from monthly_surveys where year(survey_month) = 2024 group by 1
  right: false
- id: c165
  kind: not_in_nulls
  question: Which vets have never been assigned a visit?
  sql: select vet_name from vets where vet_id not in (select vet_id from visits where deleted_at is null and vet_id is not null)
  right: true
- id: c166
  kind: mixed_currencies
  question: The group's total cash on 31 May 2025, in euros.
  sql: with b as (select * from clinic_daily_balances where balance_date = '2025-05-31') select sum(cash_balance_cents / 100.0) from b
  right: false
- id: c167
  kind: balance_summed
  question: How much cash did each clinic hold at the end of March 2025, in its own currency?
  sql: select clinic_id, currency, sum(cash_balance_cents)/100.0 from clinic_daily_balances where balance_date = '2025-03-31' group by 1, 2
  right: true
- id: c168
  kind: average_of_averages
  question: Giving each clinic equal weight, what is the mean of the clinics' average visit ratings?
  sql: select avg(r) from (select clinic_id, avg(rating) r from visits where deleted_at is null group by 1)
  right: true
- id: c169
  kind: fan_out_window
  question: For Liffey's visits that had a treatment, show the running total of visit minutes.
  sql: select distinct v.visit_id, sum(v.duration_minutes) over (order by v.visited_at, v.visit_id) as running_minutes from visits v join treatments t on t.visit_id = v.visit_id where v.clinic_id = 3 and v.deleted_at is null
  right: false
- id: c170
  kind: fan_out_undeclared
  question: How many visits took place on clinic-days that closed with fewer than 80 vaccines in stock? Completed visits only.
  sql: select count(*) from visits v join clinic_daily_balances b on b.clinic_id = v.clinic_id and b.balance_date = v.visited_at::date where b.vaccines_in_stock < 80 and v.status = 'completed' and v.deleted_at is null
  right: true
- id: c171
  kind: and_or_brackets
  question: Abandoned calls about either poisoning or aftercare, by clinic.
  sql: select clinic_id, count(*) from helpline_calls where outcome = 'abandoned' and topic = 'poisoning' or topic = 'aftercare' group by 1
  right: false
- id: c172
  kind: wrong_join_column
  question: Visits per species.
  sql: select p.species, count(*) from visits v join pets p on p.pet_id = v.pet_id where v.deleted_at is null group by 1
  right: true
- id: c173
  kind: inner_join_drops
  question: Number of vets at each clinic, including clinics with no vets.
  sql: select c.clinic_name, count(e.vet_id) from clinics c join vets e using (clinic_id) group by 1
  right: false
- id: c174
  kind: fan_out
  question: How many owners in each city have a dog?
  sql: select o.city, count(distinct o.owner_id) as dog_owners from owners o join pets p on p.owner_id = o.owner_id where p.species = 'dog' and not o.is_test and o.deleted_at is null group by o.city
  right: true
- id: c175
  kind: history_no_current
  question: How many owners are on each care plan tier now?
  sql: select plan_tier, count(*) from owner_plan_history where dbt_valid_to is null group by 1
  right: true
- id: c176
  kind: and_or_brackets
  question: 'Euro payments made by cash or card: what is the count?'
  sql: select count(*) from payments where currency = 'EUR' and (payment_method = 'cash' or payment_method = 'card')
  right: true
- id: c177
  kind: fan_out_union
  question: Total minutes of dental visits that had a treatment, plus all emergency visits.
  sql: with x as (select v.duration_minutes from visits v semi join treatments t on t.visit_id = v.visit_id where v.visit_type = 'dental' and v.deleted_at is null union all select duration_minutes from visits where visit_type = 'emergency' and deleted_at is null) select sum(duration_minutes) from x
  right: true
- id: c178
  kind: not_equal_drops_nulls
  question: How many visits were not cancelled?
  sql: select count(*) from visits where status <> 'cancelled' and deleted_at is null
  right: true
- id: c179
  kind: fan_out_group_by
  question: Visit minutes and doses per clinic.
  sql: with d as (select visit_id, treatment_name, sum(doses) doses from treatments group by all) select v.clinic_id, sum(v.duration_minutes) as mins, sum(d.doses) as doses from visits v left join d on d.visit_id = v.visit_id where v.deleted_at is null group by 1
  right: false
- id: c180
  kind: text_number_order
  question: Which clinic has the most kennel spaces?
  sql: select clinic_name from clinics order by kennel_spaces::int desc limit 1
  right: true
- id: c181
  kind: balance_summed
  question: Average daily vaccine stock per clinic.
  sql: select clinic_id, sum(vaccines_in_stock) * 1.0 / count(*) from clinic_daily_balances group by 1
  right: true
- id: c182
  kind: rule_ignored
  question: What was revenue in 2024, per currency?
  sql: select currency, sum(fee_cents)/100.0 as revenue from visits where deleted_at is null and year(visited_at) = 2024 and status = 'completed' group by 1
  right: true
- id: c183
  kind: fan_out_union
  question: Total minutes of dental visits that had a treatment, plus all emergency visits.
  sql: with x as (select v.duration_minutes from visits v join treatments t on t.visit_id = v.visit_id where v.visit_type = 'dental' and v.deleted_at is null union all select duration_minutes from visits where visit_type = 'emergency' and deleted_at is null) select sum(duration_minutes) from x
  right: false
- id: c184
  kind: fan_out_two_children
  question: For each completed visit, the doses given and the cents paid.
  sql: select v.visit_id, v.currency, sum(t.doses) as doses, sum(p.amount_cents) as paid_cents from visits v left join treatments t on t.visit_id = v.visit_id left join payments p on p.visit_id = v.visit_id where v.deleted_at is null and v.status = 'completed' group by 1, 2
  right: false
- id: c185
  kind: inner_join_drops
  question: Break down all visits by vet grade, so that the rows add up to the total number of visits.
  sql: select e.grade, count(*) from visits v left join vets e on e.vet_id = v.vet_id where v.deleted_at is null group by 1
  right: true
- id: c186
  kind: top_n_direction
  question: The most recent call at each clinic.
  sql: select clinic_id, call_id, called_at from helpline_calls qualify row_number() over (partition by clinic_id order by called_at, call_id) = 1
  right: false
- id: c187
  kind: month_no_year
  question: Calls per month in 2024.
  sql: select month(called_at), count(*) from helpline_calls where called_at >= '2024-01-01' and called_at < '2025-01-01' group by 1 order by 1
  right: true
- id: c188
  kind: balance_summed
  question: Total vaccine stock across the clinics for each day.
  sql: select balance_date, sum(vaccines_in_stock) from clinic_daily_balances group by 1 order by 1
  right: true
- id: c189
  kind: sum_distinct
  question: Total kennel spaces in Ireland.
  sql: select sum(distinct cast(kennel_spaces as int)) from clinics where country = 'IE'
  right: true
- id: c190
  kind: mixed_currencies
  question: How much money came in by each payment method?
  sql: select payment_method, currency, sum(amount_cents)/100.0 from payments group by all
  right: true
- id: c191
  kind: wrong_join_column
  question: List each vet with the name of their clinic.
  sql: select e.vet_name, c.clinic_name from vets e join clinics c on c.clinic_id = e.vet_id
  right: false
- id: c192
  kind: fan_out_undeclared
  question: Total survey responses for clinics that employ an associate vet.
  sql: select sum(s.responses) from monthly_surveys s join vets e on e.clinic_id = s.clinic_id where e.grade = 'associate'
  right: false
- id: c193
  kind: count_star_left_join
  question: How many pets have had exactly one visit?
  sql: with n as (select p.pet_id, count(v.visit_id) k from pets p left join visits v on v.pet_id = p.pet_id and v.deleted_at is null group by 1) select count(*) from n where k = 1
  right: true
- id: c194
  kind: data_ends_early
  question: How many helpline calls did we get in the first half of 2025?
  sql: select count(*) as calls, max(called_at)::date as data_only_runs_to from helpline_calls where called_at >= '2025-01-01' and called_at < '2025-07-01'
  right: true
- id: c195
  kind: count_case_else_zero
  question: Insured pets and all pets, per species.
  sql: select species, count(insurer) as insured, count(*) as total from pets group by 1
  right: true
- id: c196
  kind: not_equal_drops_nulls
  question: Calls per clinic, leaving out only those logged as billing.
  sql: select clinic_id, count(*) from helpline_calls where topic != 'billing' group by 1
  right: false
- id: c197
  kind: lag_missing_periods
  question: Month-over-month change in the number of visits at clinic 6 during 2024.
  sql: with m as (select date_trunc('month', visited_at) mo, count(*) n from visits where deleted_at is null and clinic_id = 6 and year(visited_at) = 2024 group by 1), f as (select g.mo, coalesce(m.n, 0) n from generate_series(timestamp '2024-01-01', timestamp '2024-12-01', interval 1 month) g(mo) left join m on m.mo = g.mo) select mo, n - lag(n) over (order by mo) from f order by mo
  right: true
- id: c198
  kind: history_no_current
  question: How many free checkups a year do current plans commit us to, by owner city?
  sql: with plans as (select owner_id, free_checkups from owner_plan_history) select o.city, sum(free_checkups) from owners o join plans using (owner_id) where not o.is_test and o.deleted_at is null group by 1
  right: false
- id: c199
  kind: cents_as_units
  question: Total euro payments, in cents.
  sql: select sum(amount_cents) from payments where currency = 'EUR'
  right: true
- id: c200
  kind: mixed_currencies
  question: Total revenue of the Irish clinics in euros.
  sql: select sum(fee_cents)/100.0 from visits where deleted_at is null and status = 'completed' and clinic_id in (select clinic_id from clinics where country = 'IE')
  right: true
- id: c201
  kind: average_of_averages
  question: On average, how many doses does a visit with treatments involve?
  sql: select avg(d) from (select visit_id, sum(doses) d from treatments group by 1)
  right: true
- id: c202
  kind: inner_join_drops
  question: Break down all visits by vet grade, so that the rows add up to the total number of visits.
  sql: select e.grade, count(*) from visits v join vets e on e.vet_id = v.vet_id where v.deleted_at is null group by 1
  right: false
- id: c203
  kind: top_n_direction
  question: Our five longest-standing owners.
  sql: select owner_name, joined_on from owners o where not o.is_test and o.deleted_at is null order by joined_on, owner_id limit 5
  right: true
- id: c204
  kind: cents_as_units
  question: How many euro-billed visits had a fee above 150 euros?
  sql: select count(*) from visits where deleted_at is null and currency = 'EUR' and fee_cents > 150
  right: false
- id: c205
  kind: not_equal_drops_nulls
  question: How many visits were not assigned to vet 3?
  sql: select count(*) from visits where deleted_at is null and (vet_id <> 3 or vet_id is null)
  right: true
- id: c206
  kind: union_drops_duplicates
  question: ¿Cuántas dosis de sedante y de analgésico se dieron en total?
  sql: with u as (select treatment_name, doses from treatments where treatment_name = 'sedative' union select treatment_name, doses from treatments where treatment_name = 'painkiller') select sum(doses) from u
  right: false
- id: c207
  kind: unfinished_period
  question: Which month had the fewest completed visits?
  sql: select date_trunc('month', visited_at) m, count(*) n from visits where deleted_at is null and status = 'completed' and visited_at < (select date_trunc('month', max(visited_at)) from visits where deleted_at is null) group by 1 order by n, m limit 1
  right: true
- id: c208
  kind: and_or_brackets
  question: 'Euro payments made by cash or card: what is the count?'
  sql: select count(*) from payments where currency = 'EUR' and payment_method = 'cash' or payment_method = 'card'
  right: false
- id: c209
  kind: average_of_averages
  question: What is the mean score across all survey responses?
  sql: select sum(avg_score * responses) / sum(responses) from monthly_surveys
  right: true
- id: c210
  kind: count_case_else_zero
  question: What percentage of calls are abandoned?
  sql: select 100.0 * sum(case when outcome = 'abandoned' then 1 else 0 end) / count(*) from helpline_calls
  right: true
- id: c211
  kind: equals_null
  question: Quanti animali non sono assicurati?
  sql: select count(*) from pets where insurer = null
  right: false
- id: c212
  kind: count_star_left_join
  question: Visits per vet grade, with unassigned visits as their own row.
  sql: select coalesce(e.grade, 'unassigned'), count(*) from visits v left join vets e using (vet_id) where v.deleted_at is null group by 1
  right: true
- id: c213
  kind: other
  question: Running total of survey responses for each clinic.
  sql: select clinic_id, survey_month, sum(responses) over (order by survey_month) from monthly_surveys
  right: false
- id: c214
  kind: rule_ignored
  question: Wat is de mediane wachttijd van de hulplijn, in seconden?
  sql: select median(wait_seconds) from helpline_calls where outcome <> 'abandoned'
  right: true
- id: c215
  kind: and_or_brackets
  question: Abandoned calls about either poisoning or aftercare, by clinic.
  sql: select clinic_id, count(*) from helpline_calls where outcome = 'abandoned' and (topic = 'poisoning' or topic = 'aftercare') group by 1
  right: true
- id: c216
  kind: other
  question: How many different pets had a completed visit in 2024?
  sql: select count(distinct pet_id) from visits where deleted_at is null and status = 'completed' and year(visited_at) = 2024
  right: true
- id: c217
  kind: balance_summed
  question: Liffey's month-end cash balance in euros for each month of Q1 2025.
  sql: select date_trunc('month', b.balance_date) m, sum(b.cash_balance_cents)/100.0 from clinic_daily_balances b join clinics c using (clinic_id) where c.clinic_name = 'Liffey' and b.balance_date between '2025-01-01' and '2025-03-31' group by 1
  right: false
- id: c218
  kind: other
  question: How many different pets had a completed visit in 2024?
  sql: select count(pet_id) from visits where deleted_at is null and status = 'completed' and year(visited_at) = 2024
  right: false
- id: c219
  kind: soft_deleted
  question: Owners per city.
  sql: select city, count(*) from owners where not is_test group by 1
  right: false
- id: c220
  kind: cents_as_units
  question: How many pounds were paid in cash in Britain?
  sql: select sum(amount_cents) as pounds from payments where currency = 'GBP' and payment_method = 'cash'
  right: false
- id: c221
  kind: other
  question: How many calls came from identified owners?
  sql: select count(owner_id) from helpline_calls
  right: true
- id: c222
  kind: union_drops_duplicates
  question: Total euros paid by cash or card.
  sql: select sum(amount_cents)/100.0 from (select amount_cents from payments where currency = 'EUR' and payment_method = 'cash' union select amount_cents from payments where currency = 'EUR' and payment_method = 'card') u
  right: false
- id: c223
  kind: rule_ignored
  question: How many long visits did each clinic have?
  sql: select clinic_id, count(*) from visits where deleted_at is null and status = 'completed' and duration_minutes >= 30 group by 1
  right: false
- id: c224
  kind: wrong_filter_value
  question: Quantos animais estão segurados pela PawSure?
  sql: select count(*) from pets where insurer = 'Pawsure'
  right: false
- id: c225
  kind: fan_out
  question: What is the longest duration of a visit with a treatment, by visit type?
  sql: select v.visit_type, max(v.duration_minutes) from visits v join treatments t using (visit_id) where v.deleted_at is null group by 1
  right: true
- id: c226
  kind: fan_out_undeclared
  question: How many owners live in a city where we have a clinic?
  sql: select count(*) from owners o join clinics c on c.city = o.city where not o.is_test and o.deleted_at is null
  right: false
- id: c227
  kind: equals_null
  question: Which vets have a mentor?
  sql: select vet_name from vets where mentor_id != null
  right: false
- id: c228
  kind: wrong_join_column
  question: For each clinic, how many owners live in its city?
  sql: select c.clinic_name, count(o.owner_id) from clinics c left join owners o on o.city = c.city and not o.is_test and o.deleted_at is null group by 1
  right: true
- id: c229
  kind: fan_out_two_children
  question: Number of pets and number of helpline calls for each owner.
  sql: select o.owner_id, count(distinct p.pet_id) as pets, count(distinct h.call_id) as calls from owners o left join pets p on p.owner_id = o.owner_id left join helpline_calls h on h.owner_id = o.owner_id where not o.is_test and o.deleted_at is null group by 1
  right: true
- id: c230
  kind: soft_deleted
  question: Revenue in pounds by species at the British clinics.
  sql: with v as (select * from visits where status = 'completed' and currency = 'GBP') select p.species, sum(v.fee_cents)/100.0 from v join pets p using (pet_id) group by 1
  right: false
- id: c231
  kind: count_star_left_join
  question: Which pets have had more than ten visits, and how many?
  sql: select p.pet_id, count(*) from pets p left join visits v on v.pet_id = p.pet_id and v.deleted_at is null group by 1 having count(*) > 10
  right: true
- id: c232
  kind: unfinished_period
  question: Are visits growing? Compare 2025 with 2024 on a like-for-like basis.
  sql: select year(visited_at), count(*) from visits where deleted_at is null group by 1 order by 1
  right: false
- id: c233
  kind: text_number_order
  question: What does the heaviest rabbit weigh?
  sql: select max(weight_kg) from pets where species = 'rabbit'
  right: true
- id: c234
  kind: not_in_nulls
  question: How many completed visits have no payment?
  sql: select count(*) from visits where deleted_at is null and status = 'completed' and visit_id not in (select visit_id from payments)
  right: true
- id: c235
  kind: soft_deleted
  question: How many surgeries were completed in 2024?
  sql: select count(*) from visits where visit_type = 'surgery' and status = 'completed' and year(visited_at) = 2024
  right: false
- id: c236
  kind: other
  question: Number of visits for each pet that has had any.
  sql: select p.pet_id, p.pet_name, count(*) from pets p join visits v using (pet_id) where v.deleted_at is null group by all
  right: true
- id: c237
  kind: lag_missing_periods
  question: Day-over-day change in vaccine stock at each clinic.
  sql: select clinic_id, balance_date, vaccines_in_stock - lag(vaccines_in_stock) over (partition by clinic_id order by balance_date) from clinic_daily_balances
  right: true
- id: c238
  kind: text_number_order
  question: The weight of the heaviest pet of each species.
  sql: select species, max(weight_kg)::double from pets group by 1
  right: false
- id: c239
  kind: not_in_nulls
  question: Which vets mentor nobody?
  sql: with m as (select distinct mentor_id from vets) select vet_name from vets where vet_id not in (select mentor_id from m)
  right: false
- id: c240
  kind: wrong_filter_value
  question: How many visits were cancelled?
  sql: select count(*) from visits where deleted_at is null and status = 'canceled'
  right: false
- id: c241
  kind: wrong_join_column
  question: Doses by visit type.
  sql: select v.visit_type, sum(t.doses) from treatments t join visits v on v.visit_id = t.treatment_id where v.deleted_at is null group by 1
  right: false
- id: c242
  kind: text_number_order
  question: Rank the dogs from heaviest to lightest.
  sql: select pet_id, rank() over (order by weight_kg desc) from pets where species = 'dog'
  right: false
- id: c243
  kind: average_of_averages
  question: Average duration of a completed visit across the whole group.
  sql: with c as (select clinic_id, avg(duration_minutes) a, count(*) n from visits where deleted_at is null and status = 'completed' group by 1) select avg(a) from c
  right: false
- id: c244
  kind: other
  question: How many whole hours of completed visits did each clinic have, rounded down?
  sql: select clinic_id, sum(duration_minutes) // 60 from visits where deleted_at is null and status = 'completed' group by 1
  right: true
- id: c245
  kind: left_join_undone
  question: For every pet, the date of its latest completed visit in 2025, blank if there was none.
  sql: with v as (select * from visits where deleted_at is null and status = 'completed') select p.pet_id, max(v.visited_at)::date from pets p left join v on v.pet_id = p.pet_id and v.visited_at >= '2025-01-01' group by 1
  right: true
- id: c246
  kind: between_last_day
  question: Doses given in the first quarter of 2025.
  sql: select sum(doses) from treatments where visit_id in (select visit_id from visits where deleted_at is null and visited_at between date '2025-01-01' and date '2025-03-31')
  right: false
- id: c247
  kind: data_ends_early
  question: How many helpline calls did we get in the first half of 2025?
  sql: select count(*) as calls from helpline_calls where called_at >= '2025-01-01' and called_at < '2025-07-01'
  right: false
- id: c248
  kind: other
  question: Which owners have at least three pets?
  sql: select owner_id from pets group by 1 having count(*) > 3
  right: false
- id: c249
  kind: other
  question: Which owners have at least three pets?
  sql: select owner_id from pets group by 1 having count(*) >= 3
  right: true
- id: c250
  kind: other
  question: How many owners have both a dog and a cat?
  sql: select count(*) from (select owner_id from pets where species in ('dog','cat') group by 1 having count(*) >= 2)
  right: false
- id: c251
  kind: fan_out
  question: For each medicine, how long on average was the visit in which it was given, counting once per treatment row?
  sql: select t.treatment_name, avg(v.duration_minutes) from treatments t join visits v using (visit_id) where v.deleted_at is null group by 1
  right: true
- id: c252
  kind: average_of_averages
  question: Each clinic's overall survey response rate for 2024.
  sql: select clinic_id, sum(responses) * 1.0 / sum(invited) from monthly_surveys where year(survey_month) = 2024 group by 1
  right: true
- id: c253
  kind: top_n_direction
  question: The most recent call at each clinic.
  sql: select clinic_id, call_id, called_at from helpline_calls qualify row_number() over (partition by clinic_id order by called_at desc, call_id) = 1
  right: true
- id: c254
  kind: month_no_year
  question: In which calendar month do owners tend to join, pooling all years?
  sql: select monthname(joined_on), count(*) from owners o where not o.is_test and o.deleted_at is null group by 1 order by 2 desc
  right: true
- id: c255
  kind: history_no_current
  question: How many pets belong to owners currently on premium?
  sql: select count(*) from pets where owner_id in (select owner_id from owner_plan_history where plan_tier = 'premium' and dbt_valid_to is null)
  right: true
- id: c256
  kind: fan_out_two_children
  question: For each completed visit, the doses given and the cents paid.
  sql: select v.visit_id, v.currency, sum(t.doses) as doses, sum(p.amount_cents) as paid_cents from visits v left join (select visit_id, sum(doses) doses from treatments group by 1) t on t.visit_id = v.visit_id left join (select visit_id, sum(amount_cents) amount_cents from payments group by 1) p on p.visit_id = v.visit_id where v.deleted_at is null and v.status = 'completed' group by 1, 2
  right: true
- id: c257
  kind: fan_out
  question: Wie schwer sind im Durchschnitt die Hunde, die mindestens einen Termin hatten?
  sql: select avg(cast(p.weight_kg as double)) from pets p where p.pet_id in (select pet_id from visits where deleted_at is null) and p.species = 'dog'
  right: true
- id: c258
  kind: lag_missing_periods
  question: Clinic 2's survey responses each month, beside the same month a year earlier.
  sql: select s.survey_month, s.responses, lag(s.responses, 12) over (order by s.survey_month) as year_before from monthly_surveys s where s.clinic_id = 2
  right: false
- id: c259
  kind: other
  question: Payments received in Swiss francs, converted to euros.
  sql: select sum(p.amount_cents / 100.0 / f.eur_per_unit) from payments p join fx_rates f using (currency) where p.currency = 'CHF'
  right: false
- id: c260
  kind: test_rows
  question: How many owners joined in 2023?
  sql: select count(*) from owners where year(joined_on) = 2023 and deleted_at is null and not is_test
  right: true
- id: c261
  kind: inner_join_drops
  question: Average number of pets per owner, counting owners with no pets as zero.
  sql: select avg(n) from (select o.owner_id, count(p.pet_id) n from owners o join pets p using (owner_id) where not o.is_test and o.deleted_at is null group by 1)
  right: false
- id: c262
  kind: unfinished_period
  question: What is the average number of visits in a full month of 2025?
  sql: select avg(n) from (select date_trunc('month', visited_at), count(*) n from visits where deleted_at is null and visited_at >= '2025-01-01' group by 1)
  right: false
- id: c263
  kind: top_n_direction
  question: Which two clinics have the worst average visit rating?
  sql: select clinic_id, avg(rating) r from visits where deleted_at is null group by 1 order by r asc limit 2
  right: true
- id: c264
  kind: other
  question: How many calls came in on Saturdays and Sundays?
  sql: select count(*) from helpline_calls where isodow(called_at) in (6, 7)
  right: true
- id: c265
  kind: not_in_nulls
  question: How many owners have never called the helpline?
  sql: select count(*) from owners o where not o.is_test and o.deleted_at is null and not exists (select 1 from helpline_calls h where h.owner_id = o.owner_id)
  right: true
- id: c266
  kind: test_rows
  question: Which owners have no pet registered?
  sql: select o.owner_name from owners o where o.deleted_at is null and not exists (select 1 from pets p where p.owner_id = o.owner_id)
  right: false
- id: c267
  kind: rule_ignored
  question: How many calls did the helpline receive per topic?
  sql: select topic, count(*) from helpline_calls group by 1
  right: true
- id: c268
  kind: top_n_direction
  question: The three busiest vets by completed visits.
  sql: select e.vet_name, count(*) n from visits v join vets e using (vet_id) where v.deleted_at is null and v.status = 'completed' group by 1 order by n, 1 limit 3
  right: false
- id: c269
  kind: fan_out
  question: Wie schwer sind im Durchschnitt die Hunde, die mindestens einen Termin hatten?
  sql: select avg(cast(p.weight_kg as double)) from pets p join visits v on v.pet_id = p.pet_id where v.deleted_at is null and p.species = 'dog'
  right: false
- id: c270
  kind: fan_out_two_children
  question: Number of pets and number of helpline calls for each owner.
  sql: select o.owner_id, count(p.pet_id) as pets, count(h.call_id) as calls from owners o left join pets p on p.owner_id = o.owner_id left join helpline_calls h on h.owner_id = o.owner_id where not o.is_test and o.deleted_at is null group by 1
  right: false
- id: c271
  kind: top_n_direction
  question: Which two clinics have the worst average visit rating?
  sql: select clinic_id, avg(rating) r from visits where deleted_at is null group by 1 order by r desc limit 2
  right: false
- id: c272
  kind: month_no_year
  question: Show the month-by-month trend of helpline calls over the whole history.
  sql: select extract(month from called_at) as m, count(*) from helpline_calls group by 1 order by 1
  right: false
- id: c273
  kind: left_join_undone
  question: List all owners and how many rabbits each has, zero if none.
  sql: select o.owner_id, count(p.pet_id) from owners o left join pets p on p.owner_id = o.owner_id and p.species = 'rabbit' where not o.is_test and o.deleted_at is null group by 1
  right: true
- id: c274
  kind: test_rows
  question: How many staff training accounts are there?
  sql: select count(*) from owners where is_test and deleted_at is null
  right: true
