version: 2
sources:
  - name: cis
    description: Extract of CIS, the old billing system. Last cut 30 June 2026.
    schema: cis
    tables:
      - name: pty
      - name: pty_per
      - name: pty_org
      - name: acct
      - name: acct_pty
      - name: rgn
      - name: prem
      - name: sa
      - name: sa_trf_h
      - name: trf
      - name: mtr
      - name: mtr_e
      - name: mtr_g
      - name: mtr_w
      - name: rdg
      - name: bill
      - name: bill_ln
      - name: pymt
      - name: cmpl
      - name: job
      - name: job_emp
      - name: emp
      - name: cd_lkp
