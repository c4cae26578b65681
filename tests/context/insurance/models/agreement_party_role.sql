select n // 2 + 1 as agreement_identifier, n % 7 + 1 as party_identifier,
    ['AG', 'PH'][n % 2 + 1] as party_role_code, date '2020-01-01' as effective_date
from range(40) t(n)
