select response_id, claim_no as claim_number, responded_on, score
from {{ source('raw', 'claim_surveys') }}
