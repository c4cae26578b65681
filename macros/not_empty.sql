{# Returns one row if the model has none. #}
{% test not_empty(model) %}
    {{ return(adapter.dispatch("test_not_empty", "ssev")(model)) }}
{% endtest %}

{% macro default__test_not_empty(model) %}
select 0 as row_count
from (select 1 as present) as one_row
where not exists (select 1 as present from {{ model }})
{% endmacro %}
