CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9));
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd');
SET @loaded = LAST_COMMIT_TSO() + 1;
UPDATE t SET v = 'x' WHERE id = 1;
UPDATE t SET v = 'y' WHERE id = 1;
UPDATE t SET id = 5 WHERE id = 2;
DELETE FROM t WHERE id = 3;
INSERT INTO t VALUES (3, 'c'), (6, 'f');
UPDATE t SET v = 'z' WHERE id = 4;
DELETE FROM t WHERE id IN (4, 6);
SET @changed = LAST_COMMIT_TSO() + 1

SELECT id, v, __op FROM t@incr('startTso' = @loaded) ORDER BY __tso, __seq
----
1 | a | UPDATE_BEFORE
1 | y | UPDATE_AFTER
2 | b | DELETE
5 | b | INSERT
4 | d | DELETE

SELECT GROUP_CONCAT(c.id, c.v, ' ', c.__op ORDER BY c.__tso, c.__seq) FROM test.`t`@INCR('startTso' = @loaded, 'incrementType' = 'detail') AS c WHERE id IN (2, 5, 6)
----
2b UPDATE_BEFORE,5b UPDATE_AFTER,6f INSERT,6f DELETE

SELECT GROUP_CONCAT(id ORDER BY id) FROM t@incr('incrementType' = 'APPEND_ONLY')
----
1,2,3,3,4,6

SELECT t.id, (SELECT COUNT(*) FROM t@incr('incrementType' = 'DETAIL') d WHERE d.id = t.id) FROM t JOIN t@incr('endTso' = @loaded) c USING (id) ORDER BY 1
----
1 | 5
3 | 3

PREPARE since FROM 'SELECT COUNT(*) FROM t@incr(''startTso'' = ?, ''endTso'' = ?)';
CREATE PROCEDURE since (done BIGINT UNSIGNED) SELECT COUNT(*) FROM t@incr('startTso' = done);
CREATE VIEW inserts AS SELECT * FROM t@incr('incrementType' = 'APPEND_ONLY')

EXECUTE since USING @loaded, @changed
----
5

EXECUTE since USING @changed, @changed
----
0

CALL since(@loaded)
----
5

# Times are the session's.
SET time_zone = 'Asia/Tokyo';
SET @first = (SELECT MIN(TSO_TIME(__tso)) FROM inserts)

SELECT (SELECT COUNT(*) FROM t@incr('endTimestamp' = @first)), (SELECT COUNT(*) FROM t@incr('startTimestamp' = @first))
----
0 | 3

# An older transaction reads up to now, and an open one holds nobody up.
@old
BEGIN;
SELECT COUNT(*) FROM t;
INSERT INTO t VALUES (8, 'open')

INSERT INTO t VALUES (7, 'g')

@old
SELECT id FROM t@incr() WHERE id > 5
----
7

@old
ROLLBACK

# Older rows read as ALTER TABLE left them.
CREATE TABLE grown (id INT PRIMARY KEY, gone INT, size ENUM('s', 'm'), n INT);
INSERT INTO grown VALUES (1, 1, 'm', 5);
ALTER TABLE grown DROP gone, MODIFY size ENUM('xs', 's', 'm'), MODIFY n VARCHAR(5), ADD w INT NOT NULL DEFAULT 7, ADD z INT NOT NULL, ADD twice INT AS (id * 2);
ALTER TABLE grown ALTER w SET DEFAULT 8;
ALTER TABLE grown MODIFY w DECIMAL(3,1)

SELECT id, size, n, w, z, twice FROM grown@incr() UNION ALL SELECT * FROM grown
----
1 | m | 5 | 7.0 | 0 | 2
1 | m | 5 | 7.0 | 0 | 2

CREATE TABLE moved (t DATETIME, v DECIMAL(5,2), f SET('p', 'q'));
INSERT INTO moved VALUES ('2026-01-01 12:00', 1.55, 'p');
ALTER TABLE moved MODIFY t TIMESTAMP, MODIFY v INT, MODIFY f SET('q', 'p');
ALTER TABLE moved MODIFY v DECIMAL(5,2);
SET time_zone = 'UTC'

SELECT t, v, f FROM moved@incr() UNION ALL SELECT * FROM moved
----
2026-01-01 03:00:00 | 2.00 | p
2026-01-01 03:00:00 | 2.00 | p

# Rows whose keys are equal only across a change of the key are not netted.
CREATE TABLE rekeyed (a INT PRIMARY KEY, b INT NOT NULL);
INSERT INTO rekeyed VALUES (1, 2), (2, 1);
ALTER TABLE rekeyed DROP PRIMARY KEY, ADD PRIMARY KEY (b);
DELETE FROM rekeyed WHERE b = 1

SELECT a, b FROM rekeyed@incr() GROUP BY a, b HAVING SUM(IF(__op = 'INSERT', 1, -1)) <> 0
----
1 | 2

SELECT * FROM t@incr('endTimestamp' = '2999-01-01')
----
error 5100: in the future

SELECT * FROM t@incr('startTso' = @changed, 'endTso' = @loaded)
----
error 1210: after its end

SELECT * FROM t@incr('begin' = 1)
----
error 1210: no option 'begin'

SELECT * FROM t@incr('startTso' = @unset)
----
error 1210: startTso is NULL

SELECT * FROM t@incr('startTso' = 1, 'startTimestamp' = '2020-01-01')
----
error 1210: not both

SELECT * FROM t@incr('startTimestamp' = 'soon')
----
error 1210: must be a time

SELECT * FROM t@incr('incrementType' = 'ALL')
----
error 1210: no incrementType

SELECT * FROM inserts@incr()
----
error 1210: is a view

WITH c AS (SELECT 1) SELECT * FROM c@incr()
----
error 1146

CREATE USER follower;
GRANT SELECT ON test.t TO follower

@follower login follower
SELECT COUNT(*) FROM test.t@incr()
----
4

@follower
SELECT COUNT(*) FROM test.grown@incr()
----
error 1142

# DELETE is a change of each row, and TRUNCATE a break in the history.
DELETE FROM t

SELECT COUNT(*) FROM t@incr('startTso' = @changed)
----
3

TRUNCATE t;
SET @emptied = LAST_COMMIT_TSO();
INSERT INTO t VALUES (9, 'i')

SELECT * FROM t@incr('startTso' = @changed)
----
error 1210: TRUNCATE

SELECT id FROM t@incr('startTso' = @emptied + 1)
----
9

ALTER TABLE t SET MAINTENANCE (history = '0s');
MAINTAIN TABLE t EXPIRE;
INSERT INTO t VALUES (10, 'j')

SELECT * FROM t@incr('startTso' = @changed)
----
error 5102: kept only from

SELECT * FROM t@incr('endTso' = @changed)
----
error 5102

SELECT id FROM t@incr()
----
10

DROP USER follower
