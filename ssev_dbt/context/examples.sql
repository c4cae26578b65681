-- The built-in examples, in DuckDB's dialect, on a made-up bird survey:
--   sites (site_id, site_name, habitat, region)
--   observers (observer_id, observer_name, joined_on, mentor_id)
--   species (species_id, common_name, family, wingspan_cm)
--   surveys (survey_id, site_id, observer_id, surveyed_on, minutes, weather)
--   sightings (sighting_id, survey_id, species_id, birds)
--   nests (nest_id, site_id, species_id, eggs, fledged)
-- Each is a question, the words that suggest its shape, and a query. Earlier ones win a tie.
-- "not for" names the dialects in which the ported query would not be valid.

-- How many surveys were made in each habitat?
-- cues: each, per, by, how many, number of, breakdown
select si.habitat, count(*) as survey_count
from surveys as su
join sites as si on si.site_id = su.site_id
group by si.habitat

-- Which five species have the most birds sighted?
-- cues: top, most, highest, best, largest, biggest, least, lowest, fewest
select sp.common_name, sum(sg.birds) as total_birds
from sightings as sg
join species as sp on sp.species_id = sg.species_id
group by sp.species_id, sp.common_name
order by total_birds desc
limit 5

-- List the names of observers who have surveyed a wetland site.
-- cues: list, who, which, names, any, ever
select o.observer_name
from observers as o
where exists (
  select 1
  from surveys as su
  join sites as si on si.site_id = su.site_id
  where su.observer_id = o.observer_id and si.habitat = 'wetland'
)

-- How many different species were sighted in the rain?
-- cues: different, distinct, unique, how many
select count(distinct sg.species_id) as species_count
from sightings as sg
join surveys as su on su.survey_id = sg.survey_id
where su.weather = 'rain'

-- Which sites have never been surveyed?
-- cues: never, without, no, not, none, missing, have never, have no, have not
select si.site_name
from sites as si
where not exists (select 1 from surveys as su where su.site_id = si.site_id)

-- How many nests does each site have, including sites with none?
-- cues: including, even, zero, every, including none
select si.site_name, count(n.nest_id) as nest_count
from sites as si
left join nests as n on n.site_id = si.site_id
group by si.site_id, si.site_name

-- What percentage of surveys took place in fog?
-- cues: percentage, percent, share, proportion, fraction, what percentage
select 100.0 * sum(case when su.weather = 'fog' then 1 else 0 end) / nullif(count(*), 0) as fog_percent
from surveys as su

-- What is the ratio of fledged chicks to eggs for each family?
-- cues: ratio, rate, margin, divided, relative
select sp.family, sum(n.fledged) / nullif(sum(n.eggs), 0) as fledging_rate
from nests as n
join species as sp on sp.species_id = n.species_id
group by sp.family

-- Show the total survey minutes and total eggs for each site.
-- cues: total and, number and, count and, along with, together with
with effort as (
  select su.site_id, sum(su.minutes) as minutes from surveys as su group by su.site_id
), clutches as (
  select n.site_id, sum(n.eggs) as eggs from nests as n group by n.site_id
)
select si.site_name, coalesce(e.minutes, 0) as total_minutes, coalesce(c.eggs, 0) as total_eggs
from sites as si
left join effort as e on e.site_id = si.site_id
left join clutches as c on c.site_id = si.site_id

-- What is the total time spent on surveys that sighted an owl?
-- cues: total, sum, how much, contain, containing, include
select sum(su.minutes) as total_minutes
from surveys as su
where su.survey_id in (
  select sg.survey_id
  from sightings as sg
  join species as sp on sp.species_id = sg.species_id
  where sp.family = 'owl'
)

-- What is the average number of birds per survey?
-- cues: average, mean, average per, average number
with per_survey as (
  select su.survey_id, coalesce(sum(sg.birds), 0) as birds
  from surveys as su
  left join sightings as sg on sg.survey_id = su.survey_id
  group by su.survey_id
)
select avg(p.birds) as average_birds
from per_survey as p

-- Which observers made more than ten surveys?
-- cues: more than, at least, fewer than, less than, multiple, repeat
select o.observer_name
from observers as o
join surveys as su on su.observer_id = o.observer_id
group by o.observer_id, o.observer_name
having count(*) > 10

-- Which species have a wingspan above the average?
-- cues: above average, below average, than the average
select sp.common_name
from species as sp
where sp.wingspan_cm > (select avg(other.wingspan_cm) from species as other)

-- Which species has the widest wingspan in each family?
-- cues: top each, highest each, most each, best each, top per, rank, within
with ranked as (
  select sp.family, sp.common_name,
    rank() over (partition by sp.family order by sp.wingspan_cm desc) as place
  from species as sp
  where sp.wingspan_cm is not null
)
select r.family, r.common_name
from ranked as r
where r.place = 1

-- What was the weather on the latest survey of each site?
-- cues: latest, most recent, first, earliest, latest each, first each
with ordered as (
  select su.site_id, su.weather,
    row_number() over (partition by su.site_id order by su.surveyed_on desc, su.survey_id desc) as place
  from surveys as su
)
select si.site_name, o.weather
from ordered as o
join sites as si on si.site_id = o.site_id
where o.place = 1

-- How many surveys were made in the last 30 days?
-- cues: last, past, last days, past days, last week, last month, recent, yesterday, today, ago; not for: tsql
select count(*) as survey_count
from surveys as su
where su.surveyed_on >= current_date - interval 30 day

-- Show the survey minutes for each month of 2024.
-- cues: monthly, weekly, daily, month, quarter, year, by month, per month, each month, trend, over time; not for: sqlite tsql
select date_trunc('month', cast(su.surveyed_on as date)) as survey_month, sum(su.minutes) as total_minutes
from surveys as su
where su.surveyed_on >= cast('2024-01-01' as date) and su.surveyed_on < cast('2025-01-01' as date)
group by 1
order by 1

-- How did the number of surveys change from each month to the next?
-- cues: change, growth, previous, increase, decrease, month over, year over, compared; not for: sqlite tsql
with monthly as (
  select date_trunc('month', cast(su.surveyed_on as date)) as survey_month, count(*) as survey_count
  from surveys as su
  group by 1
)
select m.survey_month, m.survey_count - lag(m.survey_count) over (order by m.survey_month) as difference
from monthly as m
order by m.survey_month

-- Show the running total of observers by the day they joined.
-- cues: running, cumulative, rolling, moving, running total, so far
select o.joined_on, sum(count(*)) over (order by o.joined_on) as observers_so_far
from observers as o
group by o.joined_on
order by o.joined_on

-- Which species nest in both woodland and wetland?
-- cues: both, both and, as well as
select sp.common_name
from species as sp
join nests as n on n.species_id = sp.species_id
join sites as si on si.site_id = n.site_id
where si.habitat in ('woodland', 'wetland')
group by sp.species_id, sp.common_name
having count(distinct si.habitat) = 2

-- Which observers joined before their own mentor?
-- cues: own, same, before their, than their, manager, parent
select o.observer_name
from observers as o
join observers as mentor on mentor.observer_id = o.mentor_id
where o.joined_on < mentor.joined_on
