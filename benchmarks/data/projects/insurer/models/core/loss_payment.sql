select * from {{ source('raw', 'loss_payment') }}
