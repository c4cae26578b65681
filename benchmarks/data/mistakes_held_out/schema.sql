-- A group of veterinary clinics. All data is invented; the cases that use it are model-labelled.
create table clinics as select * from (values
 (1,'Harbourside','Bristol','GB','GBP','8'),(2,'Moor Lane','Leeds','GB','GBP','24'),
 (3,'Liffey','Dublin','IE','EUR','110'),(4,'Docklands','Dublin','IE','EUR','9'),
 (5,'Seefeld','Zurich','CH','CHF','35'),(6,'Leeside','Cork','IE','EUR','12'),
 (7,'Aare','Bern','CH','CHF','6')) t(clinic_id,clinic_name,city,country,currency,kennel_spaces);
create table vets as select i::int vet_id, 'Dr ' || ['Adler','Byrne','Costa','Dunne','Egli'][1+i%5] || ' ' || chr(64+i::int) vet_name,
 (1+(i-1)%6)::int clinic_id, case when i>6 then (1+i%4)::int end mentor_id,
 case when i<=6 then 'partner' when i%3=0 then 'locum' else 'associate' end grade from range(1,21) t(i);
create table owners as select i::int owner_id, 'Owner ' || lpad(i::varchar,3,'0') owner_name,
 ['Bristol','Leeds','Dublin','Zurich','Cork'][1+i*i*7%101%5] city,
 ['friend','search','leaflet','shelter',null][1+i*i*13%211%5] referral_source,
 date '2022-01-01' + (i*97%720)::int joined_on, i between 281 and 295 is_test,
 case when i>295 then timestamp '2024-03-01 10:00:00' + to_days(i::int-295) end deleted_at from range(1,321) t(i);
create table owner_plan_history as select (i*10+k)::int plan_version_id, i::int owner_id,
 ['basic','plus','premium'][1+(i*i%17+k)%3] plan_tier, (2+(i*i%17+k)%3*2)::int free_checkups,
 timestamp '2023-12-22' + to_days((k*200+i%9)::int) dbt_valid_from,
 case when k<i%3 then timestamp '2023-12-22' + to_days(((k+1)*200+i%9)::int) end dbt_valid_to
 from range(1,241) a(i), range(3) b(k) where k<=i%3 order by 1;
create table pets as select i::int pet_id, (1+i*i*i%1013%260)::int owner_id,
 ['Bella','Max','Luna','Milo','Nala','Otto','Pip','Rex','Suki','Toby','Ziggy'][1+i%11] pet_name,
 ['dog','dog','cat','cat','rabbit','guinea_pig'][1+i%6] species,
 (case when i%6<2 then 5+i*37%601/10.0 when i%6<4 then 2.5+i*13%89/10.0 else 0.7+i%13/10.0 end)::decimal(4,1)::varchar weight_kg,
 ['PawSure','VetGuard','Tailwise',null,null][1+i*i%103%5] insurer from range(1,421) t(i);
create table visits as with b as (select i, [1,1,1,2,2,3,3,3,4,5,5,6][1+i*i%1009%12] c,
 timestamp '2024-01-01 08:00:00' + to_days((i*173%528)::int) + to_minutes((i*7%40*15)::int) ts,
 ['completed','completed','completed','completed','completed','cancelled','no_show'][1+i*i*3%1021%7] s,
 1+i*i*5%997%5 k from range(1,2601) t(i))
 select i::int visit_id, (1+(i*i*i+7*i*i+i)%100003%390)::int pet_id, c::int clinic_id,
 case when i%13<>0 then (c+6*(i*i%107%3))::int end vet_id, ts visited_at, s status,
 ['checkup','vaccination','dental','emergency','surgery'][k] visit_type, (10+k*5+i*i%113%6*5)::int duration_minutes,
 (2500*k+i*i%127%9*750)::int fee_cents, currency,
 case when s='completed' and i%4<>0 then (1+i*i%131%5)::int end rating,
 case when i%23=0 then ts + interval 1 day end deleted_at
 from b join clinics on clinic_id=c where not (c=6 and month(ts) in (3,8,9)) order by 1;
create table treatments as select (visit_id*10+k)::int treatment_id, visit_id,
 ['antibiotic','painkiller','wormer','sedative','vaccine'][1+(visit_id*visit_id%139+k*k)%5] treatment_name,
 (1+(visit_id+k*3)%149%4)::int doses from visits, range(3) t(k)
 where status='completed' and deleted_at is null and k<visit_id*visit_id%151%4 order by 1;
create table payments as select (visit_id*10+k)::int payment_id, visit_id, least(visited_at::date + (k*9)::int, date '2025-06-11') paid_on,
 (fee_cents//(1+(visit_id%3=0)::int))::int amount_cents, currency,
 ['card','card','cash','bank_transfer','insurance'][1+(visit_id*visit_id%157+k)%5] payment_method
 from visits, range(2) t(k) where status='completed' and deleted_at is null and visit_id%17<>0 and k<=(visit_id%3=0)::int order by 1;
create table clinic_daily_balances as select clinic_id, date '2024-10-01' + d::int balance_date,
 (900000+clinic_id*130000+d*1100+(d*d*clinic_id)%977*310)::int cash_balance_cents, currency,
 (60+(d*7+clinic_id*31)%140)::int vaccines_in_stock from clinics, range(254) t(d) where clinic_id<7 order by 1,2;
create table fx_rates as select * from (values ('EUR',1.00),('GBP',1.18),('CHF',1.05)) t(currency,eur_per_unit);
create table monthly_surveys as select clinic_id, (date '2024-01-01' + to_months(m::int))::date survey_month,
 (70+clinic_id*m*37%190)::int invited, (8+(clinic_id*19+m*m*7)%55)::int responses,
 (5.5+(clinic_id*11+m*17)%41/10.0)::decimal(3,1) avg_score from clinics, range(17) t(m) where clinic_id<7 and (m+clinic_id)%5<>0 order by 1,2;
create table helpline_calls as select i::int call_id, case when i%6<>0 then (1+i*i%1019%230)::int end owner_id,
 (1+i*i%163%5)::int clinic_id, timestamp '2024-01-01 07:00:00' + to_days((i*59%456)::int) + to_minutes((i*41%900)::int) called_at,
 ['booking','billing','poisoning','aftercare',null][1+i*i%167%5] topic,
 case when i%7=0 then 'abandoned' else 'answered' end outcome,
 (5+i*i%173+case when i%7=0 then 240 else 0 end)::int wait_seconds from range(1,901) t(i);
