select
    region,
    count(*) as sales,
    sum(amount) as amount
from {{ ref('check_sales') }}
where status = 'paid'
group by region
