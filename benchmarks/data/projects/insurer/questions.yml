# Model-labelled: a language model wrote this project and its questions, with no sight of dbt-ssev.
questions:
- question: How many claims were reported to us in 2025?
  sql: select count(*) from {{ ref('fct_claims') }} where year(reported_date)=2025
  needs: easy; void claims do not count
- question: List the names of the hurricanes on our catastrophe list.
  sql: select catastrophe_name from {{ ref('catastrophe') }} where catastrophe_type_code='HU'
  needs: easy; type code
- question: How many policies are in force in each state according to their latest status? Use the two-letter state code.
  sql: select risk_state, count(*) from {{ ref('fct_policy_terms') }} where status_code='IF' group by 1
  needs: easy; status code, QA policies out
- question: What was our written premium by product name for policy terms starting in 2024?
  sql: select product_name, sum(written_premium) from {{ ref('fct_policy_terms') }} where year(effective_date)=2024 group by 1
  needs: easy; premium mart
- question: How much cash did we collect from customers in 2025, in dollars, by payment method?
  sql: select method, sum(amount_usd) from {{ ref('fct_cash_receipts') }} where year(paid_on)=2025 group by 1
  needs: easy; mart dedupes, converts cents, keeps settled
- question: Which five claims have the highest incurred loss? Give claim number and the amount.
  sql: select claim_number, incurred_loss from {{ ref('fct_claims') }} order by 2 desc limit 5
  needs: easy; top n
- question: How many claims are still open?
  sql: select count(*) from {{ ref('fct_claims') }} where claim_status_code in ('O','R')
  needs: easy; open includes reopened
- question: How many agents does each agency have appointed with us? Show the agency name.
  sql: select p.party_name, count(*) from {{ ref('agent') }} a join {{ ref('party') }} p on p.party_id=a.agency_id group by 1
  needs: easy; agency is a party
- question: For each cause of loss, how much indemnity have we paid to date?
  sql: select cause_of_loss, sum(paid_loss) from {{ ref('fct_claims') }} group by 1
  needs: easy; indemnity is paid loss
- question: What is the average deductible on the Collision coverages we have sold, across all policy terms?
  sql: select avg(d.deductible_amt) from {{ ref('policy_coverage_detail') }} d join {{ ref('coverage') }} c using (coverage_id) join {{ ref('stg_policies') }} p using (policy_id) where c.coverage_name='Collision'
  needs: easy; lookup join, QA policies out
- question: How many claims have we denied, by the year they were reported?
  sql: select year(reported_date), count(*) from {{ ref('fct_claims') }} where claim_status_code='D' group by 1
  needs: easy; status code
- question: Who are our top 5 customers by all-time written premium? Name and premium, please.
  sql: select s.party_name, sum(t.written_premium) from {{ ref('fct_policy_terms') }} t join {{ ref('agreement_party_role') }} r on r.agreement_id=t.policy_id and r.party_role_code='PH' join {{ ref('party') }} p on p.party_id=r.party_id join {{ ref('party') }} s on s.party_id=coalesce(p.merged_into_party_id,p.party_id) group by s.party_id, s.party_name order by 2 desc limit 5
  needs: medium; PH role, QA account out
- question: How many different customers have ever held a policy with us?
  sql: select count(distinct coalesce(p.merged_into_party_id,p.party_id)) from {{ ref('stg_policies') }} t join {{ ref('agreement_party_role') }} r on r.agreement_id=t.policy_id and r.party_role_code='PH' join {{ ref('party') }} p on p.party_id=r.party_id
  needs: medium; merged duplicates, PH role, QA out
- question: For each underwriter, by name, how many policy terms starting in 2025 did they underwrite?
  sql: select p.party_name, count(*) from {{ ref('stg_policies') }} t join {{ ref('agreement_party_role') }} r on r.agreement_id=t.policy_id and r.party_role_code='UW' join {{ ref('party') }} p on p.party_id=r.party_id where year(t.effective_date)=2025 group by 1
  needs: medium; UW role, QA out
- question: Show every catastrophe by name with our number of claims and our incurred losses, with zeros where we had none.
  sql: select k.catastrophe_name, count(c.claim_id), coalesce(sum(c.incurred_loss),0) from {{ ref('catastrophe') }} k left join {{ ref('fct_claims') }} c using (catastrophe_id) group by 1
  needs: medium; outer join, void out, not the industry estimate
- question: How much did we get back through subrogation in each calendar year, going by when the money came in?
  sql: select year(a.event_date), sum(a.claim_amount) from {{ ref('claim_amount') }} a join {{ ref('recovery') }} r using (claim_amount_id) where r.recovery_type_code='SB' group by 1
  needs: medium; subtype table, code only in data
- question: What did we pay in legal defence costs during 2025, by line of business name?
  sql: select t.line_of_business, sum(a.claim_amount) from {{ ref('claim_amount') }} a join {{ ref('expense_payment') }} e using (claim_amount_id) join {{ ref('fct_claims') }} c using (claim_id) join {{ ref('fct_policy_terms') }} t using (policy_id) where e.expense_type_code='LG' and year(a.event_date)=2025 group by 1
  needs: medium; expense subtype, four tables
- question: What is the total Dwelling limit, in dollars, on policies whose latest status is in force, by two-letter state?
  sql: select t.risk_state, sum(d.limit_amt)*1000 from {{ ref('policy_coverage_detail') }} d join {{ ref('coverage') }} c using (coverage_id) join {{ ref('fct_policy_terms') }} t using (policy_id) where c.coverage_name='Dwelling' and t.status_code='IF' group by 1
  needs: medium; limits in thousands
- question: What's the average credit score of the people who hold an in-force homeowners policy (latest status)? Count each person once.
  sql: select avg(credit_score) from {{ ref('person') }} where credit_score>0 and person_id in (select coalesce(p.merged_into_party_id,p.party_id) from {{ ref('fct_policy_terms') }} t join {{ ref('agreement_party_role') }} r on r.agreement_id=t.policy_id and r.party_role_code='PH' join {{ ref('party') }} p on p.party_id=r.party_id where t.status_code='IF' and t.line_of_business='Homeowners')
  needs: medium; -1 sentinel only in data, subtype key
- question: How many claims were referred for suspected fraud, per line of business name?
  sql: select t.line_of_business, count(*) from {{ ref('claim') }} c join {{ ref('fct_claims') }} f using (claim_id) join {{ ref('fct_policy_terms') }} t using (policy_id) where upper(c.siu_ind)='Y' group by 1
  needs: medium; SIU flag in mixed case, void out
- question: How many open claims is each adjuster currently handling? Give the adjuster's name.
  sql: select p.party_name, count(*) from {{ ref('fct_claims') }} c join {{ ref('claim_party_role') }} r on r.claim_id=c.claim_id and r.party_role_code='AJ' and r.end_date=date '9999-12-31' join {{ ref('party') }} p on p.party_id=r.party_id where c.claim_status_code in ('O','R') group by 1
  needs: medium; current role row, reopened is open
- question: Which of our appointed agents have never been the agent on any policy? Names only.
  sql: select p.party_name from {{ ref('agent') }} a join {{ ref('party') }} p on p.party_id=a.agent_id where not exists (select 1 from {{ ref('agreement_party_role') }} r where r.party_id=a.agent_id and r.party_role_code='AG')
  needs: medium; anti-join
- question: How many policies were cancelled for non-payment in each calendar year, by the date of cancellation?
  sql: select year(valid_from), count(*) from {{ ref('policy_status_history') }} where status_code='CN' and reason_code='NP' group by 1
  needs: medium; history table, NP is also on suspensions
- question: How much premium tax did we book in 2025?
  sql: select sum(a.policy_amount) from {{ ref('policy_amount') }} a join {{ ref('stg_policies') }} p using (policy_id) where a.amount_type_code='TX' and year(a.booked_date)=2025
  needs: medium; amount type, QA out
- question: What is the all-time written premium for each coverage within personal auto? Use the coverage name.
  sql: select c.coverage_name, sum(case when a.amount_type_code='RP' then -a.policy_amount else a.policy_amount end) from {{ ref('policy_amount') }} a join {{ ref('policy_coverage_detail') }} d using (policy_coverage_detail_id) join {{ ref('coverage') }} c using (coverage_id) join {{ ref('fct_policy_terms') }} t on t.policy_id=a.policy_id where t.line_of_business='Personal Auto' and a.amount_type_code in ('WP','EN','RP') group by 1
  needs: medium; rebuild premium below the mart's grain, return premium stored positive
- question: How many customer payments bounced for insufficient funds in 2025, and for how many dollars in total?
  sql: select count(*), sum(amount)/100.0 from (select distinct payment_ref, amount from {{ ref('stg_billing_payments') }} where status='NSF' and year(paid_on)=2025)
  needs: medium; not in the mart, duplicates, cents
- question: How many dollars of cleared payments are sitting in suspense?
  sql: select sum(amount_usd) from {{ ref('fct_cash_receipts') }} where policy_number is null
  needs: medium; NULL key means suspense
- question: What is the average post-claim survey score for each line of business name?
  sql: select t.line_of_business, avg(s.score) from {{ ref('stg_claim_surveys') }} s join {{ ref('fct_claims') }} c on c.claim_number=upper(s.claim_number) join {{ ref('fct_policy_terms') }} t using (policy_id) where s.score between 0 and 10 group by 1
  needs: medium; 99 sentinel, lower-case keys
- question: How many large losses did we have in each accident year?
  sql: select year(loss_date), count(*) from {{ ref('fct_claims') }} where incurred_loss>=15000 group by 1
  needs: medium; threshold only in the semantic model
- question: For each mortgage lender, by name, on how many in-force policies (latest status) in a high-risk flood area are they listed?
  sql: select n.party_name, count(*) from {{ ref('stg_policies') }} p join {{ ref('geographic_location') }} g using (location_id) join {{ ref('agreement_party_role') }} r on r.agreement_id=p.policy_id and r.party_role_code='MG' join {{ ref('party') }} n on n.party_id=r.party_id where p.status_code='IF' and left(g.flood_zone,1) in ('A','V') group by 1
  needs: medium; MG role, flood zones
- question: Of our new business premium on terms starting in 2025, what percent (0 to 100) was sold direct?
  sql: select 100.0*sum(written_premium) filter (where channel in ('Web','Call center'))/sum(written_premium) from {{ ref('fct_policy_terms') }} where not is_renewal and year(effective_date)=2025
  needs: medium; direct and new business from the semantic layer
- question: For each law firm that has represented claimants, give its name, the number of claims and the average incurred loss on them.
  sql: select p.party_name, count(*), avg(c.incurred_loss) from {{ ref('claim_party_role') }} r join {{ ref('party') }} p using (party_id) join {{ ref('fct_claims') }} c using (claim_id) where r.party_role_code='AT' group by 1
  needs: medium; attorney code only in data
- question: Which agents earn a commission rate above 12%? Give the name and the rate as a percent, like 12.5.
  sql: select p.party_name, a.commission_rate/100.0 from {{ ref('agent') }} a join {{ ref('party') }} p on p.party_id=a.agent_id where a.commission_rate>1200
  needs: medium; basis points only in model SQL, the mart omits agents with no book
- question: LR by LOB name for UWY 2024, as a percent (0 to 100 scale).
  sql: with c as (select policy_id, sum(incurred_loss+paid_expense) as cost from {{ ref('fct_claims') }} group by 1) select t.line_of_business, 100.0*sum(c.cost)/sum(t.written_premium) from {{ ref('fct_policy_terms') }} t left join c using (policy_id) where year(t.effective_date)=2024 group by 1
  needs: hard; abbreviations, derived metric includes ALAE, no fan-out
- question: What's the attritional ACPC for each AY?
  sql: select year(loss_date), sum(incurred_loss)/count(*) from {{ ref('fct_claims') }} where not is_cat group by 1
  needs: hard; abbreviations, ratio metric, non-cat
- question: How many policies were in force on 31 March 2025, by line of business name?
  sql: select t.line_of_business, count(*) from {{ ref('policy_status_history') }} h join {{ ref('fct_policy_terms') }} t using (policy_id) where h.status_code='IF' and h.valid_from<=date '2025-03-31' and h.valid_to>date '2025-03-31' group by 1
  needs: hard; as-of history, suspensions, QA out
- question: What was our total outstanding case reserve at the end of day on 31 December 2025?
  sql: select sum(claim_amount) from (select a.claim_amount from {{ ref('claim_amount') }} a join {{ ref('loss_reserve') }} r using (claim_amount_id) where a.event_date<=date '2025-12-31' qualify row_number() over (partition by a.claim_id order by a.event_date desc)=1)
  needs: hard; reserves are balances, as-of date
- question: For each month of 2025 (as YYYY-MM), show the year-to-date running total of indemnity paid out.
  sql: select strftime(a.event_date,'%Y-%m') as month, sum(sum(a.claim_amount)) over (order by strftime(a.event_date,'%Y-%m')) from {{ ref('claim_amount') }} a join {{ ref('loss_payment') }} p using (claim_amount_id) where year(a.event_date)=2025 group by strftime(a.event_date,'%Y-%m')
  needs: hard; subtype, payment date, window
- question: How much commission does each agency (by name) earn on policy terms starting in 2025? Credit each term's whole written premium to the agent who had it on its first day, at that agent's rate.
  sql: select n.party_name, sum(t.written_premium*a.commission_rate)/10000.0 from {{ ref('fct_policy_terms') }} t join {{ ref('agreement_party_role') }} r on r.agreement_id=t.policy_id and r.party_role_code='AG' and t.effective_date between r.effective_date and r.expiration_date join {{ ref('agent') }} a on a.agent_id=r.party_id join {{ ref('party') }} n on n.party_id=a.agency_id where year(t.effective_date)=2025 group by 1
  needs: hard; as-of role, basis points
- question: Across all their terms, which policies have had more than $25,000 of indemnity paid? Give the policy number, the indemnity paid and the cash we have collected on the policy in dollars (0 if none).
  sql: with l as (select t.policy_number, sum(c.paid_loss) as paid from {{ ref('fct_claims') }} c join {{ ref('fct_policy_terms') }} t using (policy_id) group by 1), r as (select policy_number, sum(amount_usd) as cash from {{ ref('fct_cash_receipts') }} group by 1) select l.policy_number, l.paid, coalesce(r.cash,0) from l left join r using (policy_number) where l.paid>25000
  needs: hard; two child tables, policy number spans terms
- question: Of the policy terms that ran to their expiry date in 2025 without being cancelled, what percent (0 to 100) were renewed? Split by line of business name.
  sql: select t.line_of_business, 100.0*count(n.policy_id)/count(*) from {{ ref('fct_policy_terms') }} t left join {{ ref('policy') }} n on n.prior_policy_id=t.policy_id where year(t.expiration_date)=2025 and t.status_code<>'CN' group by 1
  needs: hard; self-join, QA out
- question: ¿Cuántos clientes tienen a la vez una póliza de auto y una de hogar en vigor, según el último estado de cada póliza?
  sql: select count(*) from (select coalesce(p.merged_into_party_id,p.party_id) from {{ ref('fct_policy_terms') }} t join {{ ref('agreement_party_role') }} r on r.agreement_id=t.policy_id and r.party_role_code='PH' join {{ ref('party') }} p on p.party_id=r.party_id where t.status_code='IF' and t.line_of_business in ('Personal Auto','Homeowners') group by 1 having count(distinct t.line_of_business)=2)
  needs: hard; Spanish, merged duplicates
- question: Welche Schadenursache hat in der Sparte Homeowners in jedem Bundesstaat den höchsten Schadenaufwand (incurred) verursacht, ohne Katastrophenschäden? Bitte Kürzel des Bundesstaats, Ursache wie im System und Betrag.
  sql: select t.risk_state, c.cause_of_loss, sum(c.incurred_loss) from {{ ref('fct_claims') }} c join {{ ref('fct_policy_terms') }} t using (policy_id) where not c.is_cat and t.line_of_business='Homeowners' group by 1,2 qualify rank() over (partition by t.risk_state order by sum(c.incurred_loss) desc)=1
  needs: hard; German, top per group, non-cat
- question: What's our claims NPS (on the usual -100 to 100 scale) for each year in which the survey was answered?
  sql: select year(responded_on), 100.0*(count(*) filter (where score>=9) - count(*) filter (where score<=6))/count(*) from {{ ref('stg_claim_surveys') }} where score between 0 and 10 group by 1
  needs: hard; abbreviation, 99 sentinel
- question: How many claims have we had on policies whose holder is known to have been 70 or older on the date of loss? Split by line of business name, only lines that have some.
  sql: select t.line_of_business, count(*) from {{ ref('fct_claims') }} c join {{ ref('fct_policy_terms') }} t using (policy_id) join {{ ref('agreement_party_role') }} r on r.agreement_id=t.policy_id and r.party_role_code='PH' join {{ ref('person') }} p on p.person_id=r.party_id where p.birth_date>date '1900-01-01' and p.birth_date + interval 70 year <= c.loss_date group by 1
  needs: hard; age as of a date, birth date sentinel, PH role
