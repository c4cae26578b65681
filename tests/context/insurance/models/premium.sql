select 100 + n as policy_amount_identifier from range(20) t(n)
