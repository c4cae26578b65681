-- A language model wrote this file; the labels of this test set are model-labelled.
-- An invented chain of gyms and swimming pools. h() is a deterministic scatter, dropped at the end.
create macro h(i, s, n) as (('0x' || substr(md5(i::varchar || ':' || s::varchar), 1, 7))::int % n);
create table sites as select * from (values
 (1,'Riverside','Leeds','North','both',date '2015-03-01',null::date),(2,'Canal Street','Manchester','North','gym',date '2016-06-12',null),
 (3,'Lido Park','London','South','pool',date '2012-05-01',null),(4,'Riverside','Bristol','West','both',date '2018-09-15',null),
 (5,'Old Baths','Leeds','North','pool',date '2010-01-10',null),(6,'Kings Cross','London','South','gym',date '2019-02-01',null),
 (7,'Harbour','Bristol','West','gym',date '2020-08-20',null),(8,'Abbey Fields','Coventry',null,'both',date '2021-04-04',null),
 (9,'Seafront','Brighton','South','gym',date '2017-07-07',null),(10,'Mill Lane','York','North','gym',date '2011-11-01',date '2021-06-30'),
 (11,'Northgate','Chester',null,'gym',date '2024-12-28',null)) t(site_id,site_name,city,region,site_type,opened_on,closed_on);
create table plans as select plan_id,plan_name,tier,billing_period,price::decimal(8,2) price from (values
 (1,'Gym Basic','basic','monthly',24.99),(2,'Swim Only','basic','monthly',19.5),(3,'Gym & Swim','standard','monthly',39),(4,'Family Swim','standard','monthly',55),
 (5,'All Access','premium','monthly',69),(6,'All Access Annual','premium','annual',690),(7,'Gym Annual','basic','annual',240),(8,'Corporate','premium','monthly',55)) t(plan_id,plan_name,tier,billing_period,price);
create table members as select i::int member_id,
 ['Amy','Ben','Cara','Dev','Ella','Finn','Gita','Hugo','Isla','Jon','Kemi','Leo'][1+h(i,1,12)] || ' ' || ['Smith','Jones','Patel','Khan','Brown','Evans','Wood','Clark','Okafor','Reid','Chen','Hall','Shaw','Nowak'][1+h(i,2,14)] full_name,
 case when i%17=0 then null when i%29=0 then '' when i%23=0 then 'User'||(i-3)||'@Example.com' else 'user'||i||'@example.com' end email,
 case when i%31=0 then null else 1+h(i,3,9) end home_site_id,
 case when i%19=0 then null else date '1950-01-01'+h(i,4,20500) end birth_date, date '2022-01-01'+h(i,5,700) joined_on,
 case when i>20 and h(i,6,4)=0 then 1+h(i,7,20) end referred_by,
 ['web','web','Web','WEB ','walk-in','walk-in','phone','partner',null][1+h(i,8,9)] channel from range(1,241) t(i);
create table memberships as with a as (select i::int membership_id, (case when i<=220 then i else 1+(i-221)*2 end)::int member_id, 1+h(i,10,7) plan_id, i from range(1,301) t(i)),
 b as (select a.*, case when i>220 then greatest(joined_on+260,date '2023-06-01')+h(i,11,100) else joined_on+h(i,11,10) end start_date,
  (i<=159 and i%2=1) or h(i,12,4)=0 ended from a join members using(member_id))
 select membership_id,member_id,plan_id,start_date,case when ended then start_date+30+h(i,13,200) end end_date,
 case when ended then ['cancelled','cancelled','expired'][1+h(i,14,3)] when h(i,14,9)=0 then 'frozen' else 'active' end status,
 case when ended then ['price','moved','injury',null][1+h(i,15,4)] end end_reason from b order by 1;
create table payments as select i::int payment_id,m.member_id,m.membership_id,
 m.start_date::timestamp+to_days(h(i,21,(least(coalesce(end_date,date '2024-12-31'),date '2024-12-31')-start_date+1))::int)+to_minutes(400+h(i,22,900)) paid_at,
 (p.price*100)::int amount_pence, case when h(i,23,4)=0 then 100*(1+h(i,24,6)) end discount_pence,
 case when h(i,25,9)=0 then 'failed' when h(i,25,23)=1 then 'pending' else 'settled' end status,
 ['card','card','direct_debit','direct_debit','cash',null][1+h(i,26,6)] as method
 from range(1,701) t(i) join memberships m on m.membership_id=1+h(i,20,300) join plans p using(plan_id) order by 1;
create table refunds as select (row_number() over(order by payment_id,k))::int refund_id,payment_id,paid_at+to_days((2+h(payment_id,30,35)+k*3)::int) refunded_at,
 (amount_pence/100*[0.1,0.25,0.4][1+h(payment_id+k,31,3)])::decimal(8,2) amount,['goodwill','pool closure','billing error',null][1+h(payment_id+k,32,4)] reason
 from payments,range(2) t(k) where status='settled' and h(payment_id,33,7)=0 and (k=0 or payment_id%3=0);
create table visits as with a as (select i,case when h(i,40,11)=0 then null else 1+h(i,41,1+h(i,42,230)) end member_id,1+h(i,43,9) site_id from range(1,901) t(i)),
 b as (select a.*,site_type,greatest(coalesce(joined_on,date '2023-01-01'),date '2023-01-01') d from a left join members using(member_id) join sites using(site_id)),
 c as (select *,(d+h(i,44,(date '2025-01-01'-d))::int)::timestamp+to_minutes(360+h(i,45,900)) ts from b)
 select i::int visit_id,member_id,site_id,ts checked_in_at,case when h(i,46,12)>0 then ts+to_minutes(20+h(i,47,130)) end checked_out_at,
 case when site_type='both' then ['gym','pool','sauna'][1+h(i,48,3)] else site_type end area,[1,2,3,4,4,5,5,-1,-1][1+h(i,49,9)] rating from c order by 1;
create table staff as select i::int staff_id,['Ana','Bo','Cal','Di','Ed','Flo','Gus','Hal'][1+i%8]||' '||['Ward','Lowe','Singh','Berg','Cole','Diaz'][1+i//8] staff_name,(1+(i-1)%9)::int site_id,
 case when i<=9 then 'manager' when i<=27 then 'instructor' when i<=38 then 'lifeguard' else 'reception' end as role,
 (case when i>9 then 1+(i-1)%9 end)::int manager_id,case when i%14=0 then null else (11+h(i,50,9)*1.5+case when i<=9 then 5 else 0 end)::decimal(6,2) end hourly_rate,
 date '2021-09-01'+h(i,51,400) hired_on,case when i>27 and i%3=0 then date '2024-01-01'+h(i,52,300) end left_on from range(1,46) t(i);
create table classes as select i::int class_id,1+h(i,60,9) site_id,case when i%13=0 then null else 10+h(i,61,16) end instructor_id,
 ['Yoga','Hot Yoga','Spin','HIIT','Aqua Fit','Pilates','Deep Aqua'][1+h(i,62,7)] class_name,timestamp '2023-12-10'+to_days(h(i,63,388))+to_hours(7+h(i,64,13)) starts_at,
 [6,8,10,12,20][1+h(i,65,5)] capacity,[30,45,60,90][1+h(i,66,4)] duration_min,h(i,67,10)=0 is_cancelled from range(1,161) t(i);
create table bookings as select i::int booking_id,class_id,1+h(i,71,200) member_id,starts_at-to_minutes(60+h(i,72,12000)) booked_at,
 case when is_cancelled then 'cancelled' else ['attended','attended','attended','attended','no_show','cancelled'][1+h(i,73,6)] end status,
 ([0,4,5,5,7.5][1+h(i,74,5)])::decimal(6,2) fee from range(1,561) t(i) join classes on class_id=1+h(i,70,145) order by 1;
create table pool_readings as with a as (select i::int reading_id,[1,3,4,5,8][1+i%5] site_id,timestamp '2024-01-01 08:00:00'+to_days(i::int)+to_hours(h(i,80,10)) read_at,26+h(i,81,50)/10 c,i from range(1,301) t(i))
 select reading_id,site_id,read_at,round(case when site_id=5 or i%11=0 then c*1.8+32 else c end,1) water_temp,case when site_id=5 or i%11=0 then 'F' else 'C' end temp_unit,
 case when i%16>0 then round(6.9+h(i,82,11)/10,1) end ph,(2+h(i,83,60))::varchar bather_count,read_at+to_days((1+k*2)::int) loaded_at
 from a,range(2) t(k) where k=0 or i%7=0 order by 1,loaded_at;
create table site_months as select s::int site_id,(date '2023-01-01'+to_months(m::int))::date month_start,(15+s+h(s*100+m,90,12))::int active_members,
 (10+h(s*100+m,91,20*s))::int leads,h(s*100+m,92,10) signups,(2000+250*(s%4)+100*(m//12))::decimal(8,2) rent
 from range(1,10) a(s),range(24) b(m) where not (s=3 and m in (13,14)) order by 1,2;
drop macro h;
