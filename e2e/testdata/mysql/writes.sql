create table r(id int primary key,m varchar(5),v int)

insert into r values(1,'a',1),(2,'a',2),(3,'b',3)

# A view is not its table.
create view w as select * from r

truncate w
----
error 1146

prepare p from 'truncate table w'

execute p
----
error 1146

alter table w add x int
----
error 1347

select count(*) from r
----
3

# Safe updates need a key or a LIMIT.
set sql_safe_updates=1

delete from r
----
error 1175

update r set v=0
----
error 1175

update r set v=0 where v=2
----
error 1175

delete from r where m='a'
----
error 1175

delete from r where 1=1
----
error 1175

update r set v=v where id>0

update r set v=v where id<>0

update r set v=v where id in (1,2) and m='a'

update r set v=v where id between 1 and 2

update r set v=v limit 1

update r set v=0 where v=2 order by id
----
error 1175

delete from r where v=9 limit 1

delete from r limit 0

delete from r where id=9

update r a join r b on a.id=b.id set a.v=0
----
error 1175

update r a join r b on a.id=b.id set a.v=b.v where a.id=1

set sql_safe_updates=default

select * from r order by id
----
1 | a | 1
2 | a | 2
3 | b | 3

# One row under two aliases gets both assignments.
update r a join r b on a.id=b.id set a.v=10,b.m='z'

select * from r order by id
----
1 | z | 10
2 | z | 10
3 | z | 10

update r a join r b on a.id=b.id+1 set a.v=20,b.m='y'

select * from r order by id
----
1 | y | 10
2 | y | 20
3 | z | 20

# Each clause of ALTER TABLE sees where the last has put its column.
create table o(a int primary key,b int)

insert into o values(1,2)

alter table o add f int default 3 first, add g int default 4

select * from o
----
3 | 1 | 2 | 4

alter table o modify b int first, add h int default 5 after b, drop g, add index(h)

select * from o
----
2 | 5 | 3 | 1

alter table o add i int first, add i int
----
error 1060

alter table o add j int default 6 first, add unique(j), alter f set default 9

insert into o(a,j) values(7,7)

select * from o order by a
----
6 | 2 | 5 | 3 | 1
7 | NULL | 5 | 9 | 7

alter table o add (k int default 8,l decimal(4,1) default 9), add column (n int)

select * from o order by a
----
6 | 2 | 5 | 3 | 1 | 8 | 9.0 | NULL
7 | NULL | 5 | 9 | 7 | 8 | 9.0 | NULL

alter table o add d date not null
----
error 1292

alter table o add d datetime not null
----
error 1292

alter table o add d date not null default '2024-01-02'

alter table o add z int default 0 first, drop primary key, add primary key(j)

select * from o order by a
----
0 | 6 | 2 | 5 | 3 | 1 | 8 | 9.0 | NULL | 2024-01-02
0 | 7 | NULL | 5 | 9 | 7 | 8 | 9.0 | NULL | 2024-01-02

# Checks can be turned on and off.
create table c(a int, constraint k check(a>0))

alter table c alter check k not enforced

insert into c values(-1)

alter table c alter check k enforced
----
error 3819

alter table c add constraint k2 check(a>5) not enforced

insert into c values(-2)

delete from c

alter table c alter constraint k enforced

insert into c values(-1)
----
error 3819

insert into c values(1)

alter table c alter check nope enforced
----
error 3821

# A generated column keeps its sources.
create table g(a int,b int,c int as (a+1),d int,key ((d+1)))

alter table g drop a
----
error 3108

alter table g rename column a to x
----
error 3108

alter table g change a x int
----
error 3108

alter table g drop d
----
error 3837

alter table g change a a bigint

alter table g drop b

alter table g drop c, drop a

create table child(a int,b int,foreign key(a) references r(id))

alter table child drop a
----
error 1828

create table big(a decimal(70,2))
----
error 1426

create table pt(a int primary key) partition by range(a) (partition p0 values less than(10),partition p1 values less than maxvalue)

set lc_time_names='en_US', div_precision_increment=4, timestamp=default

set lc_time_names=default, div_precision_increment=default, timestamp=0

create table np(a int,b varchar(3))

insert into np values(null,'x'),(6,'y')

alter table np add id int not null auto_increment first, add primary key(id)

select * from np order by id
----
1 | NULL | x
2 | 6 | y

alter table np add u int default 1 first, add index(a), add unique(b)

select * from np where a=6
----
1 | 2 | 6 | y
