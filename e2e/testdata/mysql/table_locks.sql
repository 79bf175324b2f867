CREATE TABLE t (id INT PRIMARY KEY, v INT); CREATE TABLE u (id INT PRIMARY KEY); CREATE TABLE log (id INT);
CREATE VIEW tv AS SELECT v FROM t; CREATE TRIGGER logged AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id);
INSERT INTO t VALUES (1, 1)

# READ waits for writers, and keeps them out.
@b
BEGIN; UPDATE t SET v = 2

@a &
LOCK TABLES tv READ /*!32311 LOCAL */, u READ

@b
COMMIT

@a wait

@b
SELECT v FROM t FOR SHARE
----
2

@b &
INSERT INTO t VALUES (2, 2)

@a
SELECT SUM(v) FROM tv
----
2

@a
INSERT INTO u VALUES (1)
----
error 1099

@a
ALTER TABLE u ADD x INT
----
error 1099

@a
SELECT * FROM log
----
error 1100

@a
CREATE TEMPORARY TABLE scratch SELECT * FROM u; INSERT INTO scratch VALUES (1); ROLLBACK

@c
SET lock_wait_timeout = 1; DELETE FROM u
----
error 1205

@a
UNLOCK TABLES

@b wait
----
ok 1

# WRITE keeps readers out too, who then see all that was done under it.
@a
LOCK TABLE t WRITE; UPDATE t SET v = v - 1 WHERE id = 1

@b &
SELECT SUM(v), COUNT(*) FROM t

@c &
UPDATE t SET v = v + 0 WHERE id = 2

@a
UPDATE t SET v = v + 1 WHERE id = 2; INSERT INTO t VALUES (3, 0); ALTER TABLE t ADD w INT

@a
FLUSH TABLES WITH READ LOCK
----
error 1192

# BEGIN lets go, as does another LOCK TABLES.
@a
BEGIN

@b wait
----
4 | 3

@c wait

@a
COMMIT; LOCK TABLES t WRITE; LOCK TABLES u WRITE

@b
DELETE FROM t WHERE id = 3

# UNLOCK TABLES commits, but only if there were locks.
@a
SET autocommit = 0; INSERT INTO u VALUES (1); UNLOCK TABLES; INSERT INTO u VALUES (2); UNLOCK TABLES; ROLLBACK; SET autocommit = 1

SELECT * FROM u
----
1

@a
LOCK TABLES t READ, nothing READ
----
error 1146

@b
UPDATE t SET v = v + 1

@a
FLUSH TABLES t WITH READ LOCK

@b &
UPDATE t SET v = 0

@a
UNLOCK TABLES

@b wait
----
ok 2

# The global lock does not wait for an idle transaction, but holds up its commit, and all other writing.
@b
BEGIN; UPDATE t SET v = 5

@a
FLUSH /*!40101 LOCAL */ TABLES; FLUSH LOCAL TABLES WITH READ LOCK

@b &
COMMIT

@d &
INSERT INTO u VALUES (2)

@e &
CREATE TABLE later (id INT)

@f
BEGIN; SELECT SUM(v) FROM t; COMMIT
----
0

@a
INSERT INTO log VALUES (0)
----
error 1223

@a
BEGIN; INSERT INTO scratch VALUES (2); COMMIT; SELECT SUM(v) FROM t
----
0

@a
UNLOCK TABLES

@b wait

@d wait
----
ok 1

@e wait

SELECT SUM(v) FROM t
----
10
