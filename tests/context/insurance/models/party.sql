select n as party_identifier, ['P', 'O'][n % 2 + 1] as party_type_code from range(1, 8) t(n)
