"""The words that warehouses, and our own limits, use to say what is wrong with a query."""

_WORDS = """
a above access accept actual add added after against aggregate aggregated aggregates aggregation
alias aliases all allowed already also ambiguous an and another any appear appears applied are
argument arguments arithmetic array as at available bad be because been before begin between
bigint bignumeric binary bind binder binding bindings blob bool boolean both budget but by byte
bytea bytes call called calls can cancel canceled canceling cancelled candidate candidates cannot
case cast casting casts catalog change char character characters choose clause clauses coerce
column columns combine command compare compared comparison compatible compilation complete
condition constant contain contains context conversion convert converted correlated could cte
data database date datetime day decimal default defined definition denied destination detail did
different directly distinct divide division do does doesn double due duplicate during each either
element elements elimination empty encountered end entry enum error errors escape exact exceeded
exceeds except execution exist exists expected expects explicit expr expression expressions
failed failure false fewer field fields filter find float float64 following for format found from
function functions gb give given got group grouped grouping has have having here hint hugeint
id identifier if implicit implicitly important in incompatible incorrect index input inside
instead int int128 int16 int32 int64 int8 integer integer_literal internal intersect interval into
invalid is isn it item its join json jsonb keyword keys large larger least left less level limit
line list literal longer malformed many match matched matches matching mb mean meant memory
might mismatch missing misuse mix mm month more multiple must name named names near need needs
negative neither nested no non none nor not null number numeric object of on one only operand
operands operation operator operators or order out outer output over overflow overloads parameter
parameters parse parser parsing part partition passed past pattern perhaps permission please
position possible precision processing produced provided query question quotes ran range read real
recognized reference referenced references regular relation remove required requires resolve
result results return returned returns right row rows runtime s same scalar scan scanned schema
seconds select selected set should side signature signatures since single size smallint source
specified specifier specify sql ss statement stopped string string_literal strings struct
subqueries subquery such support supported syntax t table tables take takes target text than that
the there this time timed timeout timestamp timestamp_ltz timestamp_ntz timestamp_tz timestamptz
tinyint to token too true try type types ubigint unable unexpected union unique unknown unnest
unrecognized unsupported unterminated up use used user using uuid valid value values varchar
variant varying view was were when where which while will window with within without would wrong
year you your yyyy dd hh zero zone
"""

ERROR_WORDS = frozenset(_WORDS.split())
