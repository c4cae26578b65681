select n as policy_identifier, 'P-' || n as policy_number, date '2020-01-01' + n::int as effective_date
from range(1, 21) t(n)
