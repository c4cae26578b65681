select count(*) as n from {{ ref('orders') }} where status = 'completed'
