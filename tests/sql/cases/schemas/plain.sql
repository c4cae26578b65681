-- The school's tables
create table students (
    id int primary key, -- given at entry, never reused
    name varchar(40) not null, -- Full name
    key text default 'a; primary key (b)'
)
create table if not exists grades (
    student_id int references students,
    score decimal(4, 1) check (score in (1, 2)),
    check (score > 0)
);
