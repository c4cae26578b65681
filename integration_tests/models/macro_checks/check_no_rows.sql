select sale_id, amount
from {{ ref('check_sales') }}
where sale_id < 0
