select 120 + n as deductible_identifier from range(10) t(n)
