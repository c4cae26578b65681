select * from {{ source('raw', 'loss_reserve') }}
