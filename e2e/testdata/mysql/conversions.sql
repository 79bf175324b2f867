# Dates and times in columns of numbers and of text.
create table s(d date,dt datetime(2),t time)

insert into s values('2024-01-02','2024-01-02 03:04:05.25','10:11:12')

create table n(i bigint,x decimal(20,2),f double,c varchar(30))

insert into n select 7,d,d,d from s

insert into n select dt,dt,dt,dt from s

insert into n select t,t,t,t from s

insert into n values(date'2024-01-03',time'01:02:03',null,date'2024-01-03'),(1,2,3,time'01:02:03')

select * from n order by i
----
1 | 2.00 | 3 | 01:02:03
7 | 20240102.00 | 20240102 | 2024-01-02
101112 | 101112.00 | 101112 | 10:11:12
20240103 | 10203.00 | NULL | 2024-01-03
20240102030405 | 20240102030405.25 | 20240102030405.25 | 2024-01-02 03:04:05.25

update n set i=date'2021-01-01',c=time'10:00:00' where i=1

update n set c=date'2020-02-02' where i=101112

select * from n order by i,x
----
7 | 20240102.00 | 20240102 | 2024-01-02
101112 | 101112.00 | 101112 | 2020-02-02
20210101 | 2.00 | 3 | 10:00:00
20240103 | 10203.00 | NULL | 2024-01-03
20240102030405 | 20240102030405.25 | 20240102030405.25 | 2024-01-02 03:04:05.25

create table k(id int primary key,c varchar(10),e varchar(10) default (date'2024-05-06'),d date,g varchar(10) as (d))

create trigger kb before insert on k for each row set @k=new.c

insert into k(id,c,d) values(1,date'2024-01-02','2024-03-04')

insert into k(id,d) values(1,'2024-03-05') on duplicate key update c=values(d)

select *,@k from k
----
1 | 2024-03-05 | 2024-05-06 | 2024-03-04 | 2024-03-04 | NULL

create table s2 as select * from s

alter table s modify d int, modify dt varchar(30), modify t int

select * from s
----
20240102 | 2024-01-02 03:04:05.25 | 101112

alter table s2 modify d varchar(9)
----
error 1406

alter table s2 add key(d)

alter table s2 modify d varchar(10), modify t char(8)

select * from s2
----
2024-01-02 | 2024-01-02 03:04:05.25 | 10:11:12

set @d=date'2024-01-02',@t=time'01:02:03',@dt=timestamp'2024-01-02 03:04:05'

select date'2024-01-02' into @e
----

select concat(@d),concat(@t),concat(@dt),concat(@e),@d+interval 1 day
----
2024-01-02 | 01:02:03 | 2024-01-02 03:04:05 | 2024-01-02 | 2024-01-03

# Text that is no number.
create table b(i int,u int unsigned,x decimal(5,2),f double,t time,c char(3),tx text,y year,bt bit(4),vb varbinary(2),fl float)

insert into b(i) values('')
----
error 1366

insert into b(x) values('')
----
error 1366

insert into b(f) values('')
----
error 1366

insert into b(i) values(' ')
----
error 1366

insert into b(i) values('1x')
----
error 1265

insert into b(x) values('1x')
----
error 1366

insert into b(f) values('1x')
----
error 1366

insert into b(i) values('1e400')
----
error 1264

insert into b(y) values(1900)
----
error 1264

insert into b(bt) values(16)
----
error 1406

insert into b(c) values(12345)
----
error 1406

insert into b(i,x,f,c) values(' 1.5 ','1e2','.5','a    ')

update b set x=''
----
error 1366

update b set x=1000
----
error 1264

update b set fl=1e300
----
error 1264

select i,x,f,concat(c,'|') from b
----
2 | 100.00 | 0.5 | a|

create table e(a varchar(3))

insert into e values(''),('ab     ')

select concat(a,'|') from e order by a
----
|
ab |

alter table e modify a char(3)

select concat(a,'|') from e order by a
----
|
ab|

alter table e modify a int
----
error 1366

# IGNORE stores the nearest value.
delete from b

insert ignore into b values(1e20,-1,1000,'1x','839:00:00','éééé',repeat('é',35000),1900,16,'abc',1e300)

insert ignore into b(i,u,x,t,c) values('-99999999999','7up',-1000,'-900:00:00',12345),('',5e9,'x','x',1.2345),(3,3,3,3,date'2024-01-02')

select i,u,x,f,t,c,length(tx),y+0,bt+0,vb,fl>1e38 from b order by i
----
-2147483648 | 7 | -999.99 | NULL | -838:59:59 | 123 | NULL | NULL | NULL | NULL | NULL
0 | 4294967295 | 0.00 | NULL | 00:00:00 | 1.2 | NULL | NULL | NULL | NULL | NULL
3 | 3 | 3.00 | NULL | 00:00:03 | 202 | NULL | NULL | NULL | NULL | NULL
2147483647 | 0 | 999.99 | 1 | 838:59:59 | ééé | 65534 | 0 | 15 | ab | 1

update ignore b set u=-5,x=1e9,c=98765 where i=3

select u,x,c from b where i=3
----
0 | 999.99 | 987

set sql_mode=''

insert into b(i,u,c) values(4,-1,'abcd')

update b set x=5000,u=99999999999 where i=4

select u,x,c from b where i=4
----
4294967295 | 999.99 | abc

set sql_mode=default

# A column holds the characters of its set.
create table l(a varchar(3) character set latin1,b varchar(3) character set ascii,c varchar(3) character set utf8mb3,key(a))

insert into l(a) values('ééé')

insert into l(a) values('éééé')
----
error 1406

insert into l(a) values('ж')
----
error 1366

insert into l(b) values('é')
----
error 1366

insert into l(c) values('😀')
----
error 1366

insert ignore into l(a) values('aж')

select a,char_length(a) from l order by a
----
a? | 2
ééé | 3

select a from l where a='ééé'
----
ééé

select a from l where a in ('ééé','x')
----
ééé

select a from l where a like 'éé%'
----
ééé

select max(a),count(distinct a) from l
----
ééé | 2

select a from l union select a from l order by 1
----
a?
ééé

select x.a from l x join l y on x.a=y.a group by x.a order by 1
----
a?
ééé

update l set b='x' where a>='ééé'

alter table l add z int

alter table l modify z bigint

alter table l modify b varchar(2)

alter table l modify a varchar(3) character set latin1 first

alter table l modify a char(3) character set latin1

select a,b from l order by a
----
a? | NULL
ééé | x

create table p(a float(30))

insert into p values(1.23456789012)

select * from p
----
1.23456789012

# An ENUM or a SET is copied by its members.
create table m(id int primary key,e enum('a','b'),s set('x','y'),f enum('b','a'),c varchar(9),i int)

insert into m(id,e,s) values(1,'b','x,y')

insert into m(id,e,f,c,i) select 2,e,e,s,e from m

update m set f=e,c=e,i=s where id=1

insert into m(id,e) values(1,'a') on duplicate key update c=concat(c,values(e)),f=values(e)

select * from m order by id
----
1 | b | x,y | a | ba | 3
2 | b | NULL | b | x,y | 2

select e,s into @e,@s from m where id=1
----

set @f=(select f from m where id=1)

select @e,@s,@f
----
b | x,y | a
