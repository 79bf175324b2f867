create table r(id int primary key,m varchar(5),v int)

insert into r values(1,'a',1),(2,'a',2),(3,'b',3)

# In HAVING an alias comes before a column, unless that is in the GROUP BY.
select m,sum(v) as v from r group by m having v>2 order by m
----
a | 3
b | 3

select m,sum(v)*2 v from r group by m having v+1>6 and max(v)>2 order by m
----
b | 6

select m,count(*) v from r group by m having v=2 and sum(v)=3
----
a | 2

select concat(m,'x') v,sum(v) from r group by m having v='ax'
----
ax | 3

select v+10 v,sum(v) from r group by v having v=2
----
12 | 2

select sum(v) v from r having v=6
----
6

select m,sum(v) v from r group by m with rollup having v>3
----
NULL | 6

select m,sum(v) v,rank() over (order by m) from r group by m having v>2 order by m
----
a | 3 | 1
b | 3 | 2

prepare p from 'select m,sum(v) v from r group by m having v>2 order by m'

execute p
----
a | 3
b | 3

execute p
----
a | 3
b | 3

# So it does in GROUP BY.
select coalesce(m,'T') m,sum(v) from r group by m with rollup
----
a | 3
b | 3
T | 6

select if(grouping(m),'T',m) m,sum(v) from r group by m with rollup
----
a | 3
b | 3
T | 6

select if(grouping(m),'T',m) m,sum(v) from r group by m with rollup order by m
----
T | 6
a | 3
b | 3

select -v v,count(*) from r group by v with rollup
----
-1 | 1
-2 | 1
-3 | 1
NULL | 3

select m,v,count(*) from r group by rollup(m,v)
----
a | 1 | 1
a | 2 | 1
a | NULL | 2
b | 3 | 1
b | NULL | 1
NULL | NULL | 3

# A derived table is computed once.
select id,@s:=@s+v from r,(select @s:=0) i order by id
----
1 | 1
2 | 3
3 | 6

select id,@t:=@t+v t from r cross join (select @t:=0) i order by id desc
----
3 | 3
2 | 5
1 | 6

select id,@u:=@u+1 n from (select @u:=0) i,r order by v desc
----
3 | 1
2 | 2
1 | 3

select count(distinct x) from r,(select rand() x) i
----
1

# ANY, SOME and ALL.
create table n(x int)

insert into n values(2),(null)

select id,v=any(select x from n),v<>all(select x from n),v>some(select x from n),v>all(select x from n),v<=all(select x from n) from r order by id
----
1 | NULL | NULL | NULL | 0 | NULL
2 | 1 | 0 | NULL | 0 | NULL
3 | NULL | NULL | 1 | NULL | 0

select id,v=all(select x from n),v<>any(select x from n),v>=any(select x from n where x>0),v<all(select x from n where x>0) from r order by id
----
1 | 0 | 1 | 0 | 1
2 | NULL | NULL | 1 | 0
3 | 0 | 1 | 1 | 0

select null>all(select x from n where x>5),null>any(select x from n where x>5),null<any(select v from r),1=all(select v from r)
----
1 | 0 | NULL | 0

select id from r where v>=all(select v from r)
----
3

select id from r a where v>=all(select v from r b where b.m=a.m) order by id
----
2
3

select id from r a where not v<any(select v from r b where b.m=a.m) order by id
----
2
3

select m from r group by m having count(*)>=all(select count(*) from r group by m)
----
a

select id from r where v>all(select 1 union select 2)
----
3

create view top as select id from r where v>=all(select v from r)

select * from top
----
3

delete from n where x<any(select v from r)

select * from n
----
NULL

select {fn timestampadd(SQL_TSI_DAY,1,date'2024-01-02')},{fn timestampdiff(SQL_TSI_HOUR,'2024-01-02','2024-01-03')}
----
2024-01-03 | 24

select id from r where row_number() over ()=1
----
error 3593

select id from r having row_number() over ()=1
----
error 3593

select sum(v) over nope from r
----
error 3579
