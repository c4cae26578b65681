select * from (values ('AG', 'Agent'), ('PH', 'Policy holder'), ('UW', 'Underwriter'))
    t(party_role_code, party_role_name)
