-- depends_on: {{ ref('raw_customers') }}
select
    id as customer_id,
    name as customer_name,
    email,
    city,
    country,
    signup_date
from {{ source('raw', 'customers') }}
