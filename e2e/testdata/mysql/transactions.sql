CREATE TABLE t (id INT PRIMARY KEY, n INT, code INT, UNIQUE KEY (code), KEY (n));
INSERT INTO t VALUES (1, 10, 100), (2, 20, 200), (3, 30, 300)

# REPEATABLE READ: reads keep one snapshot, and writes act on the latest row.
@a
BEGIN; SELECT n FROM t WHERE id = 1
----
10

UPDATE t SET n = 11 WHERE id = 1

@a
SELECT n FROM t WHERE id = 1; UPDATE t SET code = 101 WHERE id = 1; SELECT id, n FROM t WHERE n = 11; SELECT id FROM t WHERE n = 10
----
10
1 | 11

SELECT code FROM t WHERE id = 1
----
100

@a
ROLLBACK

# READ COMMITTED, for one transaction.
@a
SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN; SELECT n FROM t WHERE id = 2
----
20

UPDATE t SET n = 21 WHERE id = 2

@a
SELECT n FROM t WHERE id = 2; COMMIT; SELECT @@transaction_isolation
----
21
REPEATABLE-READ

# A failed statement undoes only itself. Savepoints.
@a
BEGIN; INSERT INTO t VALUES (4, 40, 400); SAVEPOINT p; INSERT INTO t VALUES (5, 50, 500)

@a
INSERT INTO t VALUES (6, 60, 600), (7, 70, 400)
----
error 1062

@a
SELECT MAX(id) FROM t; ROLLBACK TO SAVEPOINT p; COMMIT; SELECT MAX(id) FROM t
----
5
4

@a
ROLLBACK TO SAVEPOINT p
----
error 1305

# An UPDATE that changes nothing still locks, and one that has waited sees the new value.
@a
BEGIN; UPDATE t SET n = n WHERE id = 1

@b &
UPDATE t SET n = n + 1 WHERE id = 1

@a
UPDATE t SET n = n * 2 WHERE id = 1; COMMIT

@b wait

SELECT n FROM t WHERE id = 1
----
23

# Locking reads.
@a
BEGIN; SELECT id FROM t WHERE id = 1 FOR UPDATE; SELECT id FROM t WHERE id = 2 FOR SHARE
----
1
2

@b
BEGIN; SELECT id FROM t WHERE id = 1 FOR UPDATE NOWAIT
----
error 3572

@b
SELECT id FROM t WHERE id <= 3 ORDER BY id FOR SHARE SKIP LOCKED; SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
----
2
3
3

@b
SET innodb_lock_wait_timeout = 1; DELETE FROM t WHERE id = 2
----
error 1205

@b
SET innodb_lock_wait_timeout = 50; COMMIT

@b &
SELECT x.n FROM t x JOIN t y ON y.id = x.id + 2 WHERE x.id = 1 LOCK IN SHARE MODE

@a
UPDATE t SET n = 1 WHERE id = 1; COMMIT

@b wait
----
1

# A unique value waits for whoever holds it.
@a
BEGIN; INSERT INTO t VALUES (8, 0, 800)

@b &
INSERT INTO t VALUES (9, 0, 800)

@a
COMMIT

@b wait
----
error 1062

@a
BEGIN; DELETE FROM t WHERE id = 8

@b &
INSERT INTO t VALUES (9, 0, 800)

@a
COMMIT

@b wait

# A deadlock rolls back the whole of its victim.
@a
BEGIN; UPDATE t SET n = 0 WHERE id = 1; UPDATE t SET n = 0 WHERE id = 3; UPDATE t SET n = 0 WHERE id = 4

@b
BEGIN; UPDATE t SET n = -1 WHERE id = 2

@a &
UPDATE t SET n = n + 100 WHERE id = 2

@b
UPDATE t SET n = -1 WHERE id = 1
----
error 1213

@a wait

@a
COMMIT; SELECT n FROM t WHERE id = 2
----
121

@a
START TRANSACTION READ ONLY; INSERT INTO t VALUES (20, 0, 0)
----
error 1792

@a
ROLLBACK; SET SESSION TRANSACTION READ ONLY; DELETE FROM t
----
error 1792

# With autocommit off, work waits for COMMIT, or for DDL.
@a
SET SESSION TRANSACTION READ WRITE; SET autocommit = 0; DELETE FROM t WHERE id = 9

SELECT COUNT(*) FROM t WHERE id = 9
----
1

# DDL waits for the table's writers.
@b &
ALTER TABLE t ADD COLUMN note INT DEFAULT 7

@a
CREATE TABLE other (a INT)

@b wait

SELECT COUNT(*), SUM(note) FROM t
----
4 | 28

@a
SET autocommit = 1; START TRANSACTION WITH CONSISTENT SNAPSHOT

TRUNCATE t

@a
SELECT * FROM t
----
error 1412

@a
ROLLBACK
