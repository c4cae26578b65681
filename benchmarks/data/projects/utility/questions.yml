# Model-labelled: a language model wrote this project and its questions, with no sight of dbt-ssev.
questions:
- question: How many customer accounts are still open?
  sql: select count(*) from {{ ref('dim_accounts') }} where is_open
  needs: test accounts excluded; open flag
- question: How many new accounts did we open in each calendar year? Show the year as a number.
  sql: select year(opened_date), count(*) from {{ ref('dim_accounts') }} group by 1
  needs: test accounts excluded
- question: How many bills did we send to customers in 2025?
  sql: select count(*) from {{ ref('fct_bills') }} where year(bill_date) = 2025
  needs: issued bills only, no test accounts
- question: How many complaints came in during 2025?
  sql: select count(*) from {{ ref('fct_complaints') }} where year(received_date) = 2025
  needs: duplicate complaints excluded
- question: What are the names of our green tariffs?
  sql: select tariff_name from {{ ref('stg_cis__tariff') }} where is_green
  needs: green flag
- question: How many field jobs of each type did we finish in 2025? Give the job type's name.
  sql: select job_type, count(*) from {{ ref('fct_field_jobs') }} where status = 'completed' and year(completed_date) = 2025 group by 1
  needs: completion date
- question: How many properties do we have on file in each region, supplied or not? Use the region name.
  sql: select r.region_name, count(*) from {{ ref('stg_cis__premise') }} p join {{ ref('stg_cis__region') }} r using (rgn_cd) group by 1
  needs: one join
- question: How much VAT did we charge on bills dated in 2024, in pounds?
  sql: select sum(vat_amount) from {{ ref('fct_bills') }} where year(bill_date) = 2024
  needs: bill mart
- question: On average, how many days did it take us to close the complaints that we closed in 2025?
  sql: select avg(days_to_close) from {{ ref('fct_complaints') }} where year(closed_date) = 2025
  needs: closed date; duplicates excluded
- question: What's the biggest single bill we have ever sent a customer, in pounds including VAT?
  sql: select max(gross_amount) from {{ ref('fct_bills') }}
  needs: cancelled bills excluded
- question: How many field jobs raised in 2024 failed because the engineer couldn't get into the property?
  sql: select count(*) from {{ ref('fct_field_jobs') }} where status = 'no access' and year(raised_date) = 2024
  needs: status value
- question: Which electricity tariff has the lowest price per unit? Just the name.
  sql: select tariff_name from {{ ref('stg_cis__tariff') }} where svc_cd = 'E' order by unit_rt limit 1
  needs: service code
- question: How much goodwill did we award in total on complaints received in 2025, in pounds?
  sql: select sum(gw_amt) from {{ ref('fct_complaints') }} where year(received_date) = 2025
  needs: goodwill measure; duplicates excluded
- question: How many household accounts were closed in 2025?
  sql: select count(*) from {{ ref('dim_accounts') }} where segment = 'Domestic' and year(closed_date) = 2025
  needs: household = Domestic
- question: How many payments bounced in 2025, and what were they worth in pounds?
  sql: select count(*), sum(amount) from {{ ref('fct_payments') }} where status = 'returned' and year(payment_date) = 2025
  needs: bounced = returned
- question: What was our revenue in 2025 for each customer segment (Domestic, SME, I&C), in pounds?
  sql: select a.segment, sum(b.net_amount) from {{ ref('fct_bills') }} b join {{ ref('dim_accounts') }} a using (account_id) where year(bill_date) = 2025 group by 1
  needs: revenue excludes VAT
- question: Show cash collected in pounds for each month of 2025, with the month as YYYY-MM.
  sql: select strftime(payment_date, '%Y-%m'), sum(amount) from {{ ref('fct_payments') }} where status = 'cleared' and year(payment_date) = 2025 group by 1
  needs: metric filter; suspense included
- question: How much money have we actually received that we haven't been able to match to any account? Total in pounds, all time.
  sql: select sum(amount) from {{ ref('fct_payments') }} where account_id is null and status = 'cleared'
  needs: NULL key; cleared only
- question: 'Break down the complaints received in 2025 by what they were about: category name and number of complaints.'
  sql: select k.descr, count(*) from {{ ref('fct_complaints') }} c join {{ ref('stg_cis__codes') }} k on k.dom = 'CMPL' and k.cd = c.cat_cd where year(received_date) = 2025 group by 1
  needs: code list by domain
- question: How many of the properties on file are in Marlford?
  sql: select count(*) from {{ ref('stg_cis__premise') }} where lower(trim(town)) = 'marlford'
  needs: dirty town spelling
- question: What's the average number of bedrooms in the flats we have on file, where we know it?
  sql: select avg(p.beds) from {{ ref('stg_cis__premise') }} p join {{ ref('stg_cis__codes') }} k on k.dom = 'PREM' and k.cd = p.prem_typ where k.descr = 'Flat' and p.beds > 0
  needs: -1 sentinel; property code list
- question: What percentage (0-100) of open accounts are signed up for paperless billing?
  sql: select 100.0 * count(*) filter (where upper(s.ebill) = 'Y') / count(*) from {{ ref('dim_accounts') }} a join {{ ref('stg_cis__account') }} s on s.acct_id = a.account_id where a.is_open
  needs: mixed-case flag; test accounts
- question: How many open accounts have a vulnerable customer as their main holder?
  sql: select count(*) from {{ ref('dim_accounts') }} a join {{ ref('stg_cis__acct_party') }} ap on ap.acct_id = a.account_id and ap.role_cd = 'AH' join {{ ref('stg_cis__person') }} p using (pty_id) where a.is_open and p.psr_cd <> '00'
  needs: PSR; 00 is not registered; role code
- question: List each landlord by name with the number of open accounts they are landlord for.
  sql: select n.party_name, count(*) from {{ ref('stg_cis__acct_party') }} ap join {{ ref('dim_accounts') }} a on a.account_id = ap.acct_id join {{ ref('int_party_names') }} n using (pty_id) where ap.role_cd = 'LL' and a.is_open group by n.pty_id, 1
  needs: role code; person and organisation subtypes
- question: How many smart electricity meters that are still installed do we have in each region? Use region names.
  sql: select r.region_name, count(*) from {{ ref('stg_cis__meter') }} x join {{ ref('stg_cis__meter_elec') }} e using (mtr_id) join {{ ref('stg_cis__premise') }} p on p.prem_id = x.prem_id join {{ ref('stg_cis__region') }} r on r.rgn_cd = p.rgn_cd where e.gen_cd in ('S1', 'S2') and x.rmv_dt = date '9999-12-31' group by 1
  needs: subtype; smart codes; sentinel removal date
- question: How many imperial gas meters are still in place, by manufacturer?
  sql: select m.mfr, count(*) from {{ ref('stg_cis__meter') }} m join {{ ref('stg_cis__meter_gas') }} g using (mtr_id) where g.uom = 'I' and m.rmv_dt = date '9999-12-31' group by 1
  needs: unit code in model SQL; sentinel date
- question: How much gas was used in each region in 2025, in kWh? Use region names.
  sql: select r.region_name, sum(x.qty) from {{ ref('fct_consumption') }} x join {{ ref('stg_cis__premise') }} p on p.prem_id = x.prem_id join {{ ref('stg_cis__region') }} r on r.rgn_cd = p.rgn_cd where x.svc_cd = 'G' and year(x.read_date) = 2025 group by 1
  needs: converted consumption mart
- question: How many litres of water did bungalows use in 2025?
  sql: select sum(u.qty) * 1000 from {{ ref('fct_consumption') }} u join {{ ref('stg_cis__premise') }} p using (prem_id) join {{ ref('stg_cis__codes') }} k on k.dom = 'PREM' and k.cd = p.prem_typ where k.descr = 'Bungalow' and u.svc_cd = 'W' and year(u.read_date) = 2025
  needs: water is in m3; property code list
- question: Of all the meter readings dated in 2025, including opening readings, what percentage (0-100) were estimates?
  sql: select 100.0 * count(*) filter (where rdg_typ = 'E') / count(*) from {{ ref('int_readings_deduped') }} where year(rdg_dt) = 2025
  needs: resent readings removed
- question: How much did we charge customers in late payment fees each year, in pounds before VAT? Go by the bill's date and show the year as a number.
  sql: select year(b.bill_date), sum(l.amt) / 100.0 from {{ ref('stg_cis__bill_line') }} l join {{ ref('fct_bills') }} b using (bill_id) where l.ln_typ = 'LPF' group by 1
  needs: line type; pence; issued bills only
- question: What did we bill in standing charges for water on bills dated in 2025, in pounds before VAT?
  sql: select sum(l.amt) / 100.0 from {{ ref('stg_cis__bill_line') }} l join {{ ref('fct_bills') }} b using (bill_id) join {{ ref('stg_cis__sa') }} s using (sa_id) where l.ln_typ = 'STG' and s.svc_cd = 'W' and year(b.bill_date) = 2025
  needs: line to agreement; pence; issued only
- question: For each engineer, by name, how many jobs completed in 2025 did they lead? Leave out anyone with none.
  sql: select e.emp_nm, count(*) from {{ ref('fct_field_jobs') }} j join {{ ref('stg_cis__job_crew') }} c on c.job_id = j.job_id and c.role_cd = 'L' join {{ ref('stg_cis__employee') }} e using (emp_id) where year(j.completed_date) = 2025 group by 1
  needs: crew role code
- question: Total on-site hours of completed jobs for each field manager, all time, crediting each job to the manager of its lead engineer. Show the manager's name.
  sql: select m.emp_nm, sum(j.hours_on_site) from {{ ref('fct_field_jobs') }} j join {{ ref('stg_cis__job_crew') }} c on c.job_id = j.job_id and c.role_cd = 'L' join {{ ref('stg_cis__employee') }} e using (emp_id) join {{ ref('stg_cis__employee') }} m on m.emp_id = e.mgr_id where j.status = 'completed' group by 1
  needs: self join; role code; minutes to hours
- question: For each complaint handler, by name, how many of their complaints were closed after the ombudsman deadline? All time; skip handlers with none.
  sql: select e.emp_nm, count(*) from {{ ref('fct_complaints') }} c join {{ ref('stg_cis__employee') }} e on e.emp_id = c.own_emp where c.days_to_close > 56 group by 1
  needs: deadline only in semantic model
- question: How many dual fuel accounts do we have?
  sql: select count(*) from (select acct_id from {{ ref('stg_cis__sa') }} where end_dt = date '9999-12-31' and svc_cd in ('E', 'G') group by 1 having count(distinct svc_cd) = 2)
  needs: definition in semantic model; sentinel end date
- question: How much is still owed to us in total, in pounds, on accounts that have closed?
  sql: select (select sum(gross_amount) from {{ ref('fct_bills') }} b join {{ ref('dim_accounts') }} a using (account_id) where not a.is_open) - (select sum(amount) from {{ ref('fct_payments') }} p join {{ ref('dim_accounts') }} a using (account_id) where not a.is_open and p.status = 'cleared')
  needs: balance report leaves out closed accounts
- question: Which five open business accounts owe us the most? Give the account number and the balance in pounds.
  sql: select a.account_number, b.balance from {{ ref('rpt_account_balances') }} b join {{ ref('dim_accounts') }} a using (account_id) where a.segment in ('SME', 'I&C') order by 2 desc limit 5
  needs: business = SME and I&C; balance report
- question: What was 2025 revenue, in pounds, from accounts whose main holder is a company, split by the company's sector?
  sql: select o.sector, sum(b.net_amount) from {{ ref('fct_bills') }} b join {{ ref('stg_cis__acct_party') }} ap on ap.acct_id = b.account_id and ap.role_cd = 'AH' join {{ ref('stg_cis__organisation') }} o using (pty_id) where year(b.bill_date) = 2025 group by 1
  needs: role code; subtype; revenue net of VAT
- question: How many individual people on our records, in any role, are known to have been born before 1950?
  sql: select count(*) from {{ ref('stg_cis__person') }} p join {{ ref('stg_cis__party') }} t using (pty_id) where t.mrg_to_id is null and p.dob < date '1950-01-01' and p.dob > date '1900-01-01'
  needs: sentinel birth date; merged parties
- question: How many open accounts have a main holder we hold no email address for?
  sql: select count(*) from {{ ref('dim_accounts') }} a join {{ ref('stg_cis__acct_party') }} ap on ap.acct_id = a.account_id and ap.role_cd = 'AH' join {{ ref('stg_cis__party') }} p using (pty_id) where a.is_open and coalesce(p.email, '') = ''
  needs: blank and NULL emails; role code
- question: Split the cash we collected in 2025 by the way each payment was made. Give the method's name and the amount in pounds.
  sql: select k.descr, sum(p.amount) from {{ ref('fct_payments') }} p join {{ ref('stg_cis__codes') }} k on k.dom = 'TNDR' and k.cd = p.tndr where p.status = 'cleared' and year(p.payment_date) = 2025 group by 1
  needs: tender code list; cleared only
- question: For every gas tariff, by name, how many live supplies are on it? Include tariffs with none.
  sql: select t.tariff_name, count(h.sa_id) from {{ ref('stg_cis__tariff') }} t left join {{ ref('stg_cis__sa_tariff_hist') }} h on h.trf_cd = t.trf_cd and h.eff_to = date '9999-12-31' where t.svc_cd = 'G' group by 1
  needs: current history row; zero rows
- question: How many properties on file had no supply of any kind from us on 31 December 2025?
  sql: select count(*) from {{ ref('stg_cis__premise') }} p where not exists (select 1 from {{ ref('stg_cis__sa') }} s where s.prem_id = p.prem_id and date '2025-12-31' between s.st_dt and s.end_dt)
  needs: anti join on agreement dates
- question: What is the uphold rate, as a percentage (0-100), for each customer segment (Domestic, SME, I&C) over all time?
  sql: select a.segment, 100.0 * count(*) filter (where outc in ('U', 'P')) / count(*) filter (where outc in ('U', 'P', 'N')) from {{ ref('fct_complaints') }} c join {{ ref('dim_accounts') }} a using (account_id) group by 1
  needs: ratio metric definition
- question: How many bills dated in 2025 did we have to cancel on customers' accounts, and what was their total value in pounds including VAT?
  sql: select count(*), sum(b.tot_amt) / 100.0 from {{ ref('stg_cis__bill') }} b join {{ ref('dim_accounts') }} a on a.account_id = b.acct_id where b.sts = 'X' and year(b.bill_dt) = 2025
  needs: mart filters them out; status code; pence
- question: What was FTF in each region in 2025? Region name and percentage (0-100).
  sql: select r.region_name, 100.0 * count(*) filter (where x.visits = 1) / count(*) from {{ ref('fct_field_jobs') }} x join {{ ref('stg_cis__premise') }} p on p.prem_id = x.prem_id join {{ ref('stg_cis__region') }} r on r.rgn_cd = p.rgn_cd where x.status = 'completed' and year(x.completed_date) = 2025 group by 1
  needs: metric by abbreviation; completion date
- question: Give me the cash shortfall in pounds for each quarter of 2025, with the quarter as a number from 1 to 4.
  sql: with b as (select quarter(bill_date) q, sum(gross_amount) v from {{ ref('fct_bills') }} where year(bill_date) = 2025 group by 1), p as (select quarter(payment_date) q, sum(amount) v from {{ ref('fct_payments') }} where status = 'cleared' and year(payment_date) = 2025 group by 1) select q, b.v - p.v from b join p using (q)
  needs: derived metric by synonym; two facts
- question: What was our throughput in MWh in 2024 and in 2025? One row per year, year as a number.
  sql: select year(read_date), sum(qty) / 1000.0 from {{ ref('fct_consumption') }} where svc_cd in ('E', 'G') and year(read_date) in (2024, 2025) group by 1
  needs: metric by synonym; no water; units
- question: How many electricity supplies were on each tariff on 1 July 2025? Use tariff names and leave out tariffs with none.
  sql: select t.tariff_name, count(*) from {{ ref('stg_cis__sa_tariff_hist') }} h join {{ ref('stg_cis__tariff') }} t using (trf_cd) where t.svc_cd = 'E' and h.eff_fr <= date '2025-07-01' and h.eff_to > date '2025-07-01' group by 1
  needs: as-of date; exclusive end
- question: How many supplies switched from a variable tariff straight to a fixed-price one, with the switch taking effect in 2025?
  sql: select count(distinct sa_id) from (select h.sa_id, h.eff_fr, t.trf_typ, lag(t.trf_typ) over (partition by h.sa_id order by h.eff_fr) prev from {{ ref('stg_cis__sa_tariff_hist') }} h join {{ ref('stg_cis__tariff') }} t using (trf_cd)) where prev = 'V' and trf_typ = 'F' and year(eff_fr) = 2025
  needs: history sequence; tariff type codes
- question: For every I&C account that is still open, show the account number, its all-time revenue in pounds and how many complaints it has made. Show 0 where there are none.
  sql: select a.account_number, coalesce((select sum(net_amount) from {{ ref('fct_bills') }} b where b.account_id = a.account_id), 0), (select count(*) from {{ ref('fct_complaints') }} c where c.account_id = a.account_id) from {{ ref('dim_accounts') }} a where a.segment = 'I&C' and a.is_open
  needs: two child tables without fan-out
- question: What did customers owe us in total at the end of 31 December 2024, in pounds, for each segment (Domestic, SME, I&C)? Count every account, open or closed.
  sql: select a.segment, sum(v) from (select account_id, gross_amount v from {{ ref('fct_bills') }} where bill_date <= date '2024-12-31' union all select account_id, -amount from {{ ref('fct_payments') }} where status = 'cleared' and payment_date <= date '2024-12-31') x join {{ ref('dim_accounts') }} a using (account_id) group by 1
  needs: as-of balance from two facts
- question: What percentage (0-100) of the bills dated in 2025 were paid in full on or before their due date?
  sql: select 100.0 * count(*) filter (where paid >= gross_amount) / count(*) from (select b.gross_amount, (select sum(amount) from {{ ref('fct_payments') }} p where p.bill_id = b.bill_id and p.status = 'cleared' and p.payment_date <= b.due_date) paid from {{ ref('fct_bills') }} b where year(b.bill_date) = 2025)
  needs: part payments; returned payments
- question: In each region, which property used the most electricity in 2025? Give the region name, the first line of the address and the kWh.
  sql: select r.region_name, p.addr1, sum(x.qty) from {{ ref('fct_consumption') }} x join {{ ref('stg_cis__premise') }} p on p.prem_id = x.prem_id join {{ ref('stg_cis__region') }} r on r.rgn_cd = p.rgn_cd where x.svc_cd = 'E' and year(x.read_date) = 2025 group by r.region_name, p.prem_id, p.addr1 qualify rank() over (partition by r.region_name order by sum(x.qty) desc) = 1
  needs: top per group; meter exchanges
- question: Which meters that are still installed had estimates for both of their last two readings up to 31 December 2025? Serial numbers please.
  sql: select m.ser_no from (select *, row_number() over (partition by mtr_id order by rdg_dt desc) rn from {{ ref('int_readings_deduped') }} where rdg_dt <= date '2025-12-31') r join {{ ref('stg_cis__meter') }} m using (mtr_id) where rn <= 2 and m.rmv_dt = date '9999-12-31' group by 1 having count(*) filter (where rdg_typ = 'E') = 2
  needs: window over de-duplicated readings; sentinel
- question: For each quarter of 2025 (numbered 1 to 4), by what percentage did turnover change on the same quarter of 2024? Write a 12% rise as 12.
  sql: with r as (select year(bill_date) y, quarter(bill_date) q, sum(net_amount) v from {{ ref('fct_bills') }} group by 1, 2) select a.q, 100.0 * (a.v - b.v) / b.v from r a join r b on b.q = a.q and b.y = 2024 where a.y = 2025
  needs: revenue by synonym; year on year
- question: On bills dated in 2025, how much did we charge for usage on supplies that were on a green tariff on the date of the bill? Pounds before VAT, by tariff name.
  sql: select t.tariff_name, sum(l.amt) / 100.0 from {{ ref('stg_cis__bill_line') }} l join {{ ref('fct_bills') }} b using (bill_id) join {{ ref('stg_cis__sa_tariff_hist') }} h on h.sa_id = l.sa_id and b.bill_date >= h.eff_fr and b.bill_date < h.eff_to join {{ ref('stg_cis__tariff') }} t using (trf_cd) where l.ln_typ = 'USG' and t.is_green and year(b.bill_date) = 2025 group by 1
  needs: point-in-time join; pence; issued only
- question: How many accounts have ever raised a new complaint between 1 and 30 days after we received their previous one?
  sql: select count(distinct account_id) from (select account_id, received_date - lag(received_date) over (partition by account_id order by received_date) gap from {{ ref('fct_complaints') }}) where gap between 1 and 30
  needs: window; duplicates excluded
- question: Wie hoch war 2024 der Umsatz mit Geschäftskunden, die ein Lastschriftverfahren als Zahlungsvereinbarung haben? Bitte eine Gesamtsumme in Pfund.
  sql: select sum(b.net_amount) from {{ ref('fct_bills') }} b join {{ ref('dim_accounts') }} a using (account_id) where a.segment in ('SME', 'I&C') and a.pay_mth = 'DD' and year(b.bill_date) = 2024
  needs: German; revenue net of VAT; business segments; payment code
- question: ¿Cuántas reparaciones de fugas terminadas en 2025 tuvieron su origen en una reclamación, por región? Indica el nombre de la región y omite las que no tengan ninguna.
  sql: select r.region_name, count(*) from {{ ref('fct_field_jobs') }} x join {{ ref('stg_cis__premise') }} p on p.prem_id = x.prem_id join {{ ref('stg_cis__region') }} r on r.rgn_cd = p.rgn_cd where x.job_type = 'Leak repair' and x.complaint_id is not null and year(x.completed_date) = 2025 group by 1
  needs: Spanish; job type; optional complaint link
