-- Written by a language model; the labels of this test set are model-labelled.
create macro h(i, s, n) as (('0x' || substr(md5(i::varchar || s), 1, 7))::int % n);
create table routes as select i::int route_id, ['Harwick','Skerry','Aldbay','Norholm','Tarn','Eastquay'][1+i%6] || ' - ' || ['Lowick','Fenby','Orsay','Kilmory','Brae'][1+i%5] route_name,
 case when i%3=0 then 'ferry' else 'coach' end as mode, ['North','South','Isles','West'][1+i%4] region, 15+h(i,'d',180) distance_km from range(1,25) t(i);
create table vehicles as select i::int vehicle_id, 'CF-' || (100+i) fleet_code, case when i<=10 then 'ferry' else 'coach' end vehicle_type,
 case when i<=10 then 120+20*h(i,'s',8) else 33+4*h(i,'s',6) end seats, case when i%7=0 then null else ['Harwick','Tarn','Brae'][1+i%3] end depot,
 case when i%9=0 then date '2025-04-01'+i::int end retired_on from range(1,41) t(i);
create table customers as select i::int customer_id, ['Ann','Bo','Cal','Dee','Eli','Fay','Gus','Hal','Ida','Jo'][1+h(i,'f',10)] || ' ' || ['Reid','Muir','Shaw','Kerr','Bain','Lowe','Voss','Nair','Orr','Tait','Wood','Yule'][1+h(i,'l',12)] full_name,
 case when i%13=0 then null when i>280 then 'User' || (i-280) || '@Mail.example' else 'user' || i || '@mail.example' end email,
 ['Harwick','Harwick','harwick','Harwick ','Tarn','Brae','Fenby','Orsay',null][1+h(i,'t',9)] town,
 ['gold','silver','bronze',null,null][1+h(i,'y',5)] loyalty_tier, date '1945-01-01'+h(i,'b',22000) birth_date, date '2022-01-01'+h(i,'j',660) signed_up_on from range(1,301) t(i);
create table trips as with b as (select i::int trip_id, 1+h(i,'r',22) route_id, timestamp '2024-01-01'+to_days(h(i,'d',547))+to_minutes(360+15*h(i,'m',68)) departs_at,
 case when h(i,'c',11)=0 then 'cancelled' else 'completed' end status from range(1,501) t(i))
 select *, case when route_id%3=0 then 1+h(trip_id,'v',9) else 11+h(trip_id,'v',27) end vehicle_id,
 case when status='completed' then departs_at+to_minutes(35+h(trip_id,'a',200)) end arrived_at,
 case when status='completed' and h(trip_id,'n',9)>0 then greatest(0,h(trip_id,'l',55)-14) end delay_minutes from b;
create table bookings as select i::int booking_id, case when h(i,'g',12)>0 then 1+h(i,'c',300) end customer_id, trip_id,
 departs_at-to_minutes(60+h(i,'b',60000)) booked_at, ['web','web','app','kiosk','agent'][1+h(i,'h',5)] channel,
 ['confirmed','confirmed','confirmed','confirmed','cancelled','no_show'][1+h(i,'s',6)] status, (10+h(i,'f',240)*0.5)::decimal(9,2) total_fare,
 case when h(i,'p',4)=0 then (1+h(i,'x',8))::decimal(9,2) end discount, case when h(i,'p',4)=0 then ['SPRING','ISLES10','STAFF'][1+h(i,'q',3)] end promo_code
 from range(1,701) t(i) join trips on trip_id=1+h(i,'t',500) order by 1;
create table tickets as select row_number() over (order by booking_id,k)::int ticket_id, booking_id, ['adult','adult','child','senior'][1+h(booking_id*5+k,'p',4)] passenger_type,
 (1+h(booking_id*5+k,'s',30))::varchar seat_no from bookings, range(1,4) t(k) where k=1 or h(booking_id*5+k,'k',6)=0 order by 1;
create table payments as select row_number() over (order by booking_id,k)::int payment_id, booking_id, booked_at+to_minutes(k*3) paid_at,
 (total_fare*100/(case when booking_id%5=0 then 2 else 1 end))::int amount_pence, ['card','card','cash','voucher'][1+h(booking_id*3+k,'m',4)] as method,
 case when k=0 then 'failed' else 'settled' end status from bookings, range(0,3) t(k) where booking_id%17>0 and (k=1 or k=0 and booking_id%8=0 or k=2 and booking_id%5=0) order by 1;
create table refunds as select row_number() over (order by booking_id,k)::int refund_id, booking_id, booked_at::date+2+h(booking_id+k,'d',50) refunded_on,
 (total_fare*0.4)::decimal(9,2) amount, ['weather','customer','breakdown',null][1+h(booking_id*3+k,'r',4)] reason
 from bookings, range(1,3) t(k) where booking_id%17>0 and (status='cancelled' or booking_id%19=0) and (k=1 or booking_id%3=0) order by 1;
create table route_fares as select route_id, [date '2023-01-01',date '2024-07-01',date '2025-01-01'][k] valid_from, [date '2024-07-01',date '2025-01-01',null][k] valid_to,
 (8+distance_km*0.1+h(route_id*7+k,'f',6))::decimal(9,2) adult_fare from routes, range(1,4) t(k) order by 1,2;
create table maintenance as select i::int job_id, 1+h(i,'v',36) vehicle_id, date '2024-01-01'+h(i,'d',540) opened_on,
 case when i%8>0 then date '2024-01-01'+h(i,'d',540)+h(i,'e',15) end closed_on, ['Brake pads','brake inspection','Engine service','Deck repair','Annual check'][1+h(i,'w',5)] description,
 (100+50*h(i,'c',30))::decimal(9,2) parts_cost, case when i%5>0 then (40*(1+h(i,'l',12)))::decimal(9,2) end labour_cost from range(1,221) t(i);
create table fuel_stock as select depot, date '2025-01-01'+i::int snapshot_date, 2000+h(i,depot,9000) litres_on_hand from (values ('Harwick'),('Tarn'),('Brae')) d(depot), range(0,120) t(i) order by 1,2;
create table reviews as select i::int review_id, 1+h(i,'rt',500) trip_id, case when i%10=0 then -1 else 1+h(i,'ra',5) end rating,
 i%12=5 is_deleted from range(1,321) t(i);
