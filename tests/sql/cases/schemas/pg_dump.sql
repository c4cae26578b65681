\restrict abc
SET client_encoding = 'UTF8';
CREATE FUNCTION public.f() RETURNS void AS $_$ begin; create table no (a int); end $_$;
CREATE TABLE public.grades (student_id integer, score numeric(4,1));
CREATE TABLE public.students (id integer NOT NULL, name character varying(40), "key" text);
ALTER TABLE public.students OWNER TO admin;
COMMENT ON COLUMN public.students.name IS 'Full name';
COPY public.students (id, name, key) FROM stdin;
1	it's; create table no (a int)	\N
\.
ALTER TABLE ONLY public.students
    ADD CONSTRAINT students_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.grades
    ADD CONSTRAINT fk FOREIGN KEY (student_id) REFERENCES public.students(id) ON DELETE CASCADE;
