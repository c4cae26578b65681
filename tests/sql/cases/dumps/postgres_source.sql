create schema "Sales Dept";
create type mood as enum ('ok', 'it''s; bad');
create type pair as (a int, b int);
create domain code as text check (value <> '');
create sequence counter;
create table docs (id int primary key, tags text[] default array['a]', 'b'], grid int[] default array[[1],[2]]);
create table stamped (at timestamptz not null default now());
create table invoices (total numeric(9,2), "Maker's (Code" code, "a""b" mood) inherits (docs, stamped);
create table bare () inherits (invoices);
create table "Sales Dept"."Order Lines" (
    id int generated always as identity unique, doc_id int references docs, key text, index int,
    exclude bool, execute bool, engine text, "check" int, "größe" int generated always as (index * 2) stored,
    price$usd$net int, during tsrange, path text default 'C:\', exclude using gist (during with &&)
);
create unlogged table events (day date, n int) partition by range (day);
create table events_1 partition of events for values from ('2020-01-01') to ('2021-01-01');
create view big with (security_barrier) as select id, total, "Maker's (Code" from invoices where total > 9 with check option;
create view "Odd" as
    select distinct on (l.id) l.*, d.tags[1] as "First", 1 + 1, now(), x.n
    from "Sales Dept"."Order Lines" l join docs d on d.id = l.doc_id,
        lateral unnest(d.grid) with ordinality x(v, n)
    where engine = 'x' and key ~* any (array['a', 'b']);
create recursive view nums (n) as values (1) union all select n + 1 from nums where n < 3;
create view grouped as select d.id, d.tags, count(*) from docs d group by d.id;
create materialized view daily as select day, sum(n) as total from events group by 1 union all select null, 0;
create function load() returns void language plpgsql as $$ begin
create table scratch (a int);
end $$;
create function one() returns table (a int) language sql begin atomic select 1; end;
create function watch() returns event_trigger language plpgsql as 'begin end';
create event trigger on_create on ddl_command_end when tag in ('CREATE TABLE') execute function watch();
comment on view big is 'Over nine';
comment on column daily.total is E'It''s a sum;\ncreate table no (a int)';
insert into docs (id, tags) values (1, array[E'it''s\ncreate table no (a int);']);
