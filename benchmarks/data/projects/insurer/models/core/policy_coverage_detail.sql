select * from {{ source('raw', 'policy_coverage_detail') }}
