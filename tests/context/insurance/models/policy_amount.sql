select 100 + n as policy_amount_identifier, n % 15 + 1 as policy_identifier, n * 10 as amount
from range(30) t(n)
