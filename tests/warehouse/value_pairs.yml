# Values that are the same (==) or differ (!=), held whole and by fingerprint.
duckdb: |
  170141183460469231731687303715884105727::hugeint != 170141183460469231731687303715884105726::hugeint
  340282366920938463463374607431768211455::uhugeint != 340282366920938463463374607431768211454::uhugeint
  ('1'||repeat('0',400))::bignum != ('1'||repeat('0',399)||'1')::bignum
  12345678901234567890123456789012345.678::decimal(38,3) != 12345678901234567890123456789012345.679::decimal(38,3)
  1e308::double != 1.1e308::double
  'nan'::double != 'inf'::double
  0.1::float != 0.2::float
  'infinity'::date != '9999-12-31'::date
  '-infinity'::timestamp != '0001-01-01'::timestamp
  'infinity'::timestamptz != '-infinity'::timestamptz
  '0044-03-15 (BC)'::date != '0044-03-15'::date
  '10000-01-01'::date != '10001-01-01'::date
  '10000-01-01'::timestamptz != '10001-01-01'::timestamptz
  '2024-01-01 10:00+02'::timestamptz != '2024-01-01 10:00+03'::timestamptz
  '10:00:00+02'::timetz != '10:00:00+03'::timetz
  '24:00:00'::time != '00:00:00'::time
  '10:00:00.000000001'::time_ns != '10:00:00.000000002'::time_ns
  interval 1 year != interval 360 day
  interval 1 month != interval 30 day
  interval '-1 hour' != interval 1 hour
  interval 100000000 year != interval 100000001 year
  '2024-01-01 00:00:00.000000001'::timestamp_ns != '2024-01-01 00:00:00.000000002'::timestamp_ns
  '00000000-0000-0000-0000-000000000001'::uuid != '00000000-0000-0000-0000-000000000002'::uuid
  'a'::enum('a','b') != 'b'::enum('a','b')
  '0101'::bit != '101'::bit
  '\xFF\x00'::blob != '\xFF\x01'::blob
  '{"a":1}'::json != '{"a":2}'::json
  ['a, b'] != ['a','b']
  [1.5,null] != [1.5]
  [1,2]::int[2] != [2,1]::int[2]
  {'a':date '2024-01-01','b':1.5} != {'a':date '2024-01-02','b':1.5}
  map{date '2024-01-01':1} != map{date '2024-01-02':1}
  map{[1]:1} != map{[2]:1}
  1::variant != '1'::variant
  true != false
  'a'||chr(0)||'b' != 'a'||chr(0)||'c'
  null != 'null'
  -0.0::double == 0
  0.1::float == 0.1::double
  19.99::float == 19.99::decimal(9,2)
  interval 24 hour == interval 1 day
  'infinity'::date == 'infinity'::timestamp
  '2024-01-01'::timestamp_ns == '2024-01-01'::date
  'nan'::double == -'nan'::double
  1e20::double == 100000000000000000000::hugeint
  true == 1
  [interval 1 year]::interval[1] != [interval 360 day]::interval[1]
  {'a b':['infinity'::date],'c':1.5} != {'a b':['9999-12-31'::date],'c':1.5}
  map{'infinity'::date:1} != map{'9999-12-31'::date:1}
  row(1,date '2024-01-01') != row(1,date '2024-01-02')
  [row(1,date '2024-01-01')] != [row(1,date '2024-01-02')]
  '2024-10-27 00:30:00+00'::timestamptz != '2024-10-27 01:30:00+00'::timestamptz
postgres: |
  10::numeric^(-400) != 1::numeric
  'nan'::numeric != 'infinity'::numeric
  1e308::float8 != 1.1e308::float8
  1e-320::float8 != 1::float8
  'infinity'::date != '9999-12-31'::date
  '-infinity'::timestamp != '0001-01-01'::timestamp
  'infinity'::timestamptz != '-infinity'::timestamptz
  '0044-03-15 BC'::date != '0044-03-15'::date
  '10000-01-01'::date != '10001-01-01'::date
  '10000-01-01'::timestamptz != '10001-01-01'::timestamptz
  array['0044-03-15 BC'::date] != array['0044-03-15'::date]
  '10:00:00+02'::timetz != '10:00:00+03'::timetz
  '24:00:00'::time != '00:00:00'::time
  interval '1 year' != interval '365 day'
  interval '1 month' != interval '30 day'
  interval '-1 hour' != interval '1 hour'
  interval '100000000 year' != interval '100000001 year'
  '00000000-0000-0000-0000-000000000001'::uuid != '00000000-0000-0000-0000-000000000002'::uuid
  b'0101' != b'101'
  '\xff00'::bytea != '\xff01'::bytea
  '{"a":0.12345678901234567891}'::jsonb != '{"a":0.2}'::jsonb
  '{"a":12345678901234567890.1}'::jsonb != '{"a":12345678901234567890.2}'::jsonb
  (repeat('[',2000)||repeat(']',2000))::jsonb != '[]'::jsonb
  array[1.5,null] != array[1.5]
  row(1,'a') != row(1,'b')
  int4range(1,5) != int4range(1,6)
  daterange('2024-01-01','infinity') != daterange('2024-01-01','9999-12-31')
  daterange('0044-03-15 BC',null) != daterange('0044-03-15',null)
  '10.0.0.1'::inet != '10.0.0.1/8'::inet
  1234.5::money != 1234.6::money
  'a'::char(5) != 'b'::char(5)
  point(1,2) != point(1,3)
  '<a/>'::xml != '<b/>'::xml
  'a'::char(5) == 'a'::text
  interval '24 hour' == interval '1 day'
  0.1::real == 0.1
  'nan'::numeric == 'nan'::float8
sqlite: |
  cast(x'ff41' as text) != cast(x'fe41' as text)
  x'ff00' != x'ff01'
  9e999 != -9e999
  9223372036854775807 != 9223372036854775806
  1e308 != 1.1e308
  1 != '1'
snowflake: |
  99999999999999999999999999999999999999 != 99999999999999999999999999999999999998
  cast('nan' as double) != cast('inf' as double)
  parse_json('{"a":1}') != parse_json('{"a":2}')
  array_construct(1, 2) != array_construct(2, 1)
  cast('10:00:00' as time) != cast('10:00:01' as time)
  true != false
  cast(0.5 as double) == 0.50
bigquery: |
  9223372036854775807 != 9223372036854775806
  cast('nan' as float64) != cast('inf' as float64)
  [1, 2] != [2, 1]
  struct(1 as a) != struct(2 as a)
  time '10:00:00' != time '10:00:01'
  b'a' != b'b'
  cast(0.5 as float64) == cast(0.50 as numeric)
trino: &trino |
  9223372036854775807 != 9223372036854775806
  decimal '99999999999999999999999999999999999999' != decimal '99999999999999999999999999999999999998'
  nan() != infinity()
  nan() != cast(null as double)
  real '19.99' == 19.99
  0.29e0 == decimal '0.290'
  3 == 3e0
  '1' != 1.5
  true != false
  array[1, 2] != array[2, 1]
  map(array['a'], array[1]) != map(array['a'], array[2])
  cast(row(1) as row(a int)) != cast(row(2) as row(a int))
  json '{"a":1,"b":2}' == json '{"b": 2, "a": 1}'
  time '10:00:00' != time '10:00:01'
  interval '1' day != interval '2' day
  timestamp '2024-03-01 00:00:00.000' == date '2024-03-01'
  timestamp '2024-03-01 12:00:00 Europe/Berlin' == timestamp '2024-03-01 11:00:00 +00:00'
  timestamp '2024-03-01 12:00:00 Europe/Berlin' != timestamp '2024-03-01 12:00:00 UTC'
athena: *trino
spark: &spark |
  9223372036854775807 != 9223372036854775806
  99999999999999999999999999999999999999 != 99999999999999999999999999999999999998
  double('nan') != double('inf')
  double('nan') != cast(null as double)
  float(19.99) == 19.99
  0.29d == 0.290
  3 == 3d
  true != false
  array(1, 2) != array(2, 1)
  map('a', 1) != map('a', 2)
  named_struct('a', 1) != named_struct('a', 2)
  x'61' != x'62'
  interval 1 day != interval 2 day
  timestamp '2024-03-01 00:00:00' == date '2024-03-01'
  timestamp '2024-03-01 12:00:00+01:00' == timestamp '2024-03-01 11:00:00Z'
databricks: *spark
clickhouse: |
  toUInt64(18446744073709551615) != toUInt64(18446744073709551614)
  toInt256('1000000000000000000000000000000000000001') != toInt256('1000000000000000000000000000000000000002')
  nan != inf
  nan != cast(null as Nullable(Float64))
  toFloat32(19.99) == toDecimal64('19.99', 2)
  0.29 == toDecimal64('0.290', 3)
  3 == toNullable(3.0)
  true != false
  [1, 2] != [2, 1]
  (1, 'a') != (2, 'a')
  map('a', 1) != map('a', 2)
  toFixedString('US', 2) == toLowCardinality('US')
  cast('a' as Enum8('a' = 1)) == 'a'
  toDateTime('2024-03-01 00:00:00') == toDate('2024-03-01')
  toDateTime64('2024-03-01 12:00:00', 3, 'Europe/Berlin') == toDateTime64('2024-03-01 20:00:00', 0, 'Asia/Tokyo')
  toDateTime('2024-03-01 12:00:00', 'Europe/Berlin') != toDateTime('2024-03-01 12:00:00', 'Asia/Tokyo')
redshift: |
  9223372036854775807 != 9223372036854775806
  19.99::real == 19.99::float8
  'a'::char(3) == 'a'::varchar
  true != false
  '2024-03-01'::timestamp == '2024-03-01'::date
