{# Returns each combination of `columns` that is on more than one row. NULLs count as equal. #}
{% test grain(model, columns) %}
    {% if not columns %}
        {{ exceptions.raise_compiler_error("ssev.grain needs at least one name in `columns`.") }}
    {% endif %}
    {% set names = [columns] if columns is string else columns %}
    {{ return(adapter.dispatch("test_grain", "ssev")(model, names)) }}
{% endtest %}

{% macro default__test_grain(model, columns) %}
select
    {{ columns | join(", ") }},
    count(*) as ssev_row_count
from {{ model }}
group by {{ columns | join(", ") }}
having count(*) > 1
{% endmacro %}
