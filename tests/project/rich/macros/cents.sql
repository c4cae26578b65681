{% macro cents(column) %}{{ column }} * 100{% endmacro %}

{% test unique_combination_of_columns(model, combination_of_columns) %}select 1{% endtest %}
