version: 2
models:
  - name: stg_cis__party
    description: Anyone CIS knows about. Details are in the person or organisation table under the same id.
    columns:
      - name: pty_id
        data_tests: [unique, not_null]
      - name: mrg_to_id
        description: Set when this record was a duplicate and has been merged into another party. Merged records should not be counted.
  - name: stg_cis__person
    columns:
      - name: psr_cd
        description: Priority Services Register need. People on the register are what the business calls vulnerable customers.
  - name: stg_cis__account
    description: Billing accounts, as they come.
    columns:
      - name: acct_no
        description: The account number printed on bills.
      - name: pay_mth
        description: Payment arrangement. DD direct debit, SO standing order, OR pays on receipt of bill.
      - name: ebill
        description: Paperless flag, keyed by hand.
  - name: stg_cis__acct_party
    columns:
      - name: role_cd
        description: AH main account holder (one per account), JH joint holder, PY third-party payer, LL landlord.
  - name: stg_cis__premise
    description: Properties in our area, whether or not we supply them.
    columns:
      - name: beds
        description: Bedrooms.
  - name: stg_cis__sa
    description: Supply agreements. One service (E, G, W) to one premise on one account.
    columns:
      - name: end_dt
        description: Last day on supply.
  - name: stg_cis__sa_tariff_hist
    description: Tariff history of each supply agreement.
    columns:
      - name: eff_to
        description: Exclusive. The first day on which the tariff no longer applies.
  - name: stg_cis__tariff
    columns:
      - name: trf_typ
        description: F fixed price, V variable, S social (hardship) tariff.
      - name: unit_rt
        description: Pence per kWh, or per cubic metre for water.
      - name: stg_chg
        description: Pence per day.
  - name: stg_cis__meter
    description: All meters, including those since taken off the wall.
  - name: stg_cis__meter_elec
    columns:
      - name: gen_cd
        description: T traditional, S1 SMETS1 (first generation smart), S2 SMETS2 (second generation smart).
      - name: phs
        description: Number of phases.
  - name: stg_cis__reading
    columns:
      - name: idx
        description: Cumulative register value, in whatever the meter counts.
      - name: rdg_typ
        description: A read by our meter reader, C submitted by the customer, E estimate, R remote.
  - name: stg_cis__bill_line
    description: TODO
    columns:
      - name: sa_id
        description: Empty for account-level lines.
  - name: stg_cis__payment
    columns:
      - name: acct_id
        description: Empty when the money could not be matched to an account and sits in suspense.
      - name: amt
        description: Pounds (unlike the bill tables).
  - name: stg_cis__complaint
    columns:
      - name: outc
        description: U upheld, P partly upheld, N not upheld, W withdrawn.
      - name: own_emp
        description: Case handler.
  - name: stg_cis__job_crew
    columns:
      - name: role_cd
        description: L lead engineer, A assisting.
  - name: stg_cis__codes
    description: CIS code lists. A code is only unique within its domain.
