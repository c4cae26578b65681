{# Returns both totals if a column's sum differs from the sum of `expression` in `parent`. #}
{% test totals_reconcile(model, column_name, parent, expression=none, filter=none, tolerance=0.001) %}
    {% set summed = column_name if expression is none else expression %}
    {{ return(adapter.dispatch("test_totals_reconcile", "ssev")(
        model, column_name, parent, summed, filter, tolerance
    )) }}
{% endtest %}

{% macro default__test_totals_reconcile(model, column_name, parent, expression, filter, tolerance) %}
select
    ssev_model.model_total,
    ssev_parent.parent_total
from (
    select coalesce(sum({{ column_name }}), 0) as model_total
    from {{ model }}
) as ssev_model
cross join (
    select coalesce(sum({{ expression }}), 0) as parent_total
    from {{ parent }}
    {% if filter %}where {{ filter }}{% endif %}
) as ssev_parent
-- NaN is "not within" the tolerance on every engine, though not "greater" on all.
where not (abs(ssev_model.model_total - ssev_parent.parent_total) <= {{ tolerance }})
{% endmacro %}
