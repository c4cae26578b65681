{# Returns one row if the model has none. #}
{% test not_empty(model) %}
    {{ return(adapter.dispatch("test_not_empty", "ssev")(model)) }}
{% endtest %}

{% macro default__test_not_empty(model) %}
select row_count
from (
    select count(*) as row_count
    from (select 1 as present from {{ model }} limit 1) as first_row
) as counted
where row_count = 0
{% endmacro %}
