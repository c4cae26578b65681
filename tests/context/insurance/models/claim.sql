select 500 + n as claim_identifier, n % 5 + 1 as covered_by, 900 + n as party_identifier,
    date '2021-01-01' + n::int as opened_date
from range(12) t(n)
