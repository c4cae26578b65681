select * from {{ source('raw', 'expense_payment') }}
