select date '2020-01-01' + n::int as date_day from range(10) t(n)
