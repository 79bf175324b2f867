create table t(id int primary key,v int check(v<1000))

create table log(n int auto_increment primary key,what varchar(40))

create trigger bi before insert on t for each row insert into log(what) values(concat('bi ',new.v))

create trigger ai after insert on t for each row insert into log(what) values(concat('ai ',new.v))

create trigger bu before update on t for each row begin set new.v=new.v+100; insert into log(what) values(concat('bu ',old.v,' ',new.v)); end

create trigger au after update on t for each row insert into log(what) values(concat('au ',old.v,' ',new.v))

create trigger au2 after update on t for each row insert into log(what) values('au2')

create trigger bd before delete on t for each row insert into log(what) values(concat('bd ',old.v))

create trigger ad after delete on t for each row insert into log(what) values(concat('ad ',old.v))

# An upsert fires the triggers of what it does.
insert into t values(1,1),(1,2) on duplicate key update v=v+values(v)

select row_count()
----
3

replace into t values(1,5),(2,6)

select row_count()
----
3

insert into t select 2,7 on duplicate key update v=v-100

insert into t values(2,7) on duplicate key update v=950
----
error 3819

select what from log order by n
----
bi 1
ai 1
bi 2
bu 1 103
au 1 103
au2
bi 5
bd 103
ad 103
ai 5
bi 6
ai 6
bi 7
bu 6 6
au 6 6
au2

select * from t order by id
----
1 | 5
2 | 6

# A trigger's inserts leave LAST_INSERT_ID alone.
create table a(id int auto_increment primary key,v int) auto_increment=500

create trigger aa after insert on a for each row insert into log(what) values('a')

create trigger ab before insert on a for each row begin declare x int default 2; insert into log(what) values('b'); set new.v=new.v*x; end

insert into a(v) values(1),(2)

select last_insert_id()
----
500

update t set v=1

select last_insert_id()
----
500

select * from a order by id
----
500 | 2
501 | 4

# An upsert in a trigger reads its row and its variables.
create table e(id int primary key,k int,v int)

create table dy(k int primary key,s int)

create trigger ei after insert on e for each row insert into dy values(new.k,new.v) on duplicate key update s=s+new.v

create trigger eu after update on e for each row begin declare d int; set d=new.v-old.v; if d<>0 then insert into dy values(new.k,0) on duplicate key update s=s+d+new.k-old.k; end if; end

create trigger ed after delete on e for each row insert into dy select old.k,0 on duplicate key update s=s-old.v

create trigger du after update on dy for each row insert into log(what) values(concat('dy ',old.s,' ',new.s))

insert into e values(1,1,10),(2,1,20),(3,2,5)

update e set v=v+1 where k=1

insert into e values(3,2,7) on duplicate key update v=values(v)

replace into e values(2,2,100)

delete from e where id=1

select * from dy order by k
----
1 | 0
2 | 107

select what from log where what like 'dy%' order by n
----
dy 10 30
dy 30 31
dy 31 32
dy 5 7
dy 32 11
dy 7 107
dy 11 0

# A body needs no BEGIN.
create table s(a int)

create trigger sd before delete on s for each row signal sqlstate '45000' set message_text='no'

create trigger si before insert on s for each row if new.a<0 then set new.a=0; elseif new.a>9 then if new.a>99 then signal sqlstate '45000'; end if; end if

insert into s values(-1),(10)

insert into s values(100)
----
error 1644

delete from s
----
error 1644

select * from s order by a
----
0
10

# With a foreign key.
create table f(id int primary key,p int,foreign key(p) references t(id))

create trigger fu after update on f for each row set @f=concat(old.p,new.p)

insert into f values(1,1),(1,2) on duplicate key update p=values(p)

insert into f values(1,1) on duplicate key update p=77
----
error 1452

select @f
----
12

# Each statement in an IF or a loop fires its own table's triggers.
create table m(id int primary key,v int)

create table m2 like m

create table m3 like m

create trigger m2u after update on m2 for each row set @c=concat(@c,'u')

create trigger m3i after insert on m3 for each row set @c=concat(@c,'i',new.v)

create trigger mi after insert on m for each row if new.v>0 then insert into m2 values(1,new.v) on duplicate key update v=v+new.v; insert into m3 values(new.id,new.v*10); else update m2 set v=0; delete from m3; end if

create trigger md after delete on m for each row begin declare i int default 0; declare k int; set k=old.id; while i<2 do set i=i+1; case i when 1 then insert into m3 values(k,i); else update m2 set v=v+1; end case; end while; end

set @c=''

insert into m values(1,1),(2,2),(3,0)

delete from m where id=1

select @c,v from m2
----
i10ui20ui1u | 1
