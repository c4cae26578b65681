"""What models most often get wrong in each dialect."""

DIALECT_NOTES = {
    "bigquery": (
        "DATE_TRUNC(d, MONTH) and DATE_DIFF(later, earlier, DAY) take a bare date part. A DATE "
        "can't be compared with a TIMESTAMP uncast. Use SAFE_DIVIDE, and UNNEST for arrays."
    ),
    "duckdb": (
        "/ gives a fraction and // an integer. Use date_trunc('month', d), strftime(d, '%Y-%m') "
        "and date_diff('day', earlier, later). QUALIFY filters on a window."
    ),
    "postgres": (
        "Dividing two integers drops the fraction. round(x, 2) needs a numeric. There is no "
        "QUALIFY, and WHERE and HAVING can't use an output alias. DESC puts NULLs first."
    ),
    "snowflake": (
        "Use DATEDIFF(day, earlier, later) and DATEADD(day, n, d). Read a VARIANT as "
        "v:field::string, and an array with LATERAL FLATTEN. DESC puts NULLs first."
    ),
    "sqlite": (
        "Dividing two integers drops the fraction. Dates are text: use strftime('%Y-%m', d) and "
        "julianday. There is no QUALIFY, ILIKE or date_trunc."
    ),
}
