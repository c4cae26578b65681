{{ config(materialized='ephemeral') }} select {{ cents('amount') }} as c from {{ ref('fct_orders') }}
