CREATE TABLE t (id INT PRIMARY KEY, a TIME, b TIME(3), c TIME(6), KEY (b))

INSERT INTO t VALUES (1, '10:00:00.5', '10:00:00.1236', '10:00:00'), (2, '-01:02:03', '9:30', '100:00:00.000001'), (3, 123, '838:59:59', NULL)

SELECT * FROM t ORDER BY b
----
2 | -01:02:03 | 09:30:00.000 | 100:00:00.000001
1 | 10:00:01 | 10:00:00.124 | 10:00:00.000000
3 | 00:01:23 | 838:59:59.000 | NULL

SELECT id, CONCAT(a, ' ', b, ' ', c), b + 0, TIME_TO_SEC(b), ADDTIME(a, a), COALESCE(c, b), a < b FROM t ORDER BY id
----
1 | 10:00:01 10:00:00.124 10:00:00.000000 | 100000.124 | 36000 | 20:00:02 | 10:00:00.000000 | 0
2 | -01:02:03 09:30:00.000 100:00:00.000001 | 93000.000 | 34200 | -02:04:06 | 100:00:00.000001 | 1
3 | NULL | 8385959.000 | 3020399 | 00:02:46 | 838:59:59.000000 | 1

SELECT id FROM t WHERE b > '9:45' ORDER BY id
----
1
3

SELECT id FROM t WHERE a = '10:00:01' OR b IN ('09:30', '1:00') OR c BETWEEN '99:00' AND '101:00' ORDER BY id
----
1
2

SELECT MIN(b), MAX(a), CAST('1:02:03.456' AS TIME(2)), SEC_TO_TIME(61.5), TIMEDIFF('10:00:00', '9:00:00') FROM t
----
09:30:00.000 | 10:00:01 | 01:02:03.46 | 00:01:01.5 | 01:00:00

UPDATE t SET b = '1:01:01.9999' WHERE id = 3

ALTER TABLE t MODIFY c TIME(1), ADD d TIME(2) DEFAULT '1:00:00.125'

INSERT INTO t (id) VALUES (4)

CREATE TABLE copy LIKE t

INSERT INTO copy (id) VALUES (1)

SELECT d FROM copy
----
01:00:00.13

SELECT b, c, d FROM t ORDER BY id
----
10:00:00.124 | 10:00:00.0 | 01:00:00.13
09:30:00.000 | 100:00:00.0 | 01:00:00.13
01:01:02.000 | NULL | 01:00:00.13
NULL | NULL | 01:00:00.13

SELECT COLUMN_TYPE, DATA_TYPE, DATETIME_PRECISION FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = 'test' AND TABLE_NAME = 't' AND COLUMN_NAME <> 'id' ORDER BY ORDINAL_POSITION
----
time | time | 0
time(3) | time | 3
time(1) | time | 1
time(2) | time | 2

CREATE TABLE bad (a TIME(7))
----
error 1426

INSERT INTO t (id, a) VALUES (9, '900:00:00')
----
error 1292

INSERT INTO t (id, a) VALUES (9, '10:61:00')
----
error 1292

CREATE TABLE e (k ENUM('low', 'high', 'mid'), s SET('z', 'a'), d DATE, ts TIMESTAMP NULL, n INT)

INSERT INTO e (k, s) VALUES ('low', 'z'), ('high', 'a'), ('mid', 'z,a')

SELECT MIN(k), MAX(k), MIN(s), MAX(s) FROM e
----
high | mid | a | z,a

INSERT INTO e (d) VALUES ('0000-00-00')
----
error 1292

INSERT INTO e (n) VALUES (YEAR('2024-02-30'))
----
error 1292

INSERT INTO e (d) VALUES (STR_TO_DATE('31.02.2024', '%d.%m.%Y'))
----
error 1411

INSERT INTO e (n) VALUES (1 / 0)
----
error 1365

UPDATE e SET n = CAST('12abc' AS SIGNED)
----
error 1292

INSERT IGNORE INTO e (n) VALUES (YEAR('2024-02-30'))

SELECT COUNT(*), COUNT(n) FROM e
----
4 | 0

CREATE TABLE ci (name VARCHAR(10) COLLATE utf8mb4_0900_ai_ci, KEY (name))

INSERT INTO ci VALUES ('a'), ('A'), ('á'), ('b')

SELECT COUNT(*), COUNT(DISTINCT name), (SELECT COUNT(*) FROM (SELECT DISTINCT name FROM ci) d), SUM(name IN ('A', 'x')), SUM(name NOT IN ('B')), SUM(name IN (SELECT 'A')) FROM ci
----
4 | 2 | 2 | 3 | 3 | 3

SELECT COUNT(*) FROM ci WHERE name IN ('A', 'x')
----
3

SELECT COUNT(*) FROM ci a JOIN ci b ON a.name = b.name
----
10

SELECT COUNT(*) FROM (SELECT name FROM ci LIMIT 9) a JOIN (SELECT name FROM ci LIMIT 9) b ON a.name = b.name
----
10

SELECT COUNT(*) FROM ci WHERE name IN (SELECT name FROM ci WHERE BINARY name = 'A')
----
3

SELECT COUNT(*) FROM (SELECT name FROM ci UNION SELECT 'B') u
----
2

SELECT COUNT(*) FROM ci WHERE (name, 1) IN (('A', 1), ('x', 2))
----
3

CREATE TABLE g (a INT PRIMARY KEY, b INT AS (a * 2) VIRTUAL, c INT, CONSTRAINT small CHECK (b < 10), CHECK (c > 0))

INSERT INTO g (a, c) VALUES (1, 1)

INSERT INTO g (a, c) VALUES (5, 1)
----
error 3819

UPDATE g SET c = 0
----
error 3819

UPDATE g SET a = 7
----
error 3819

INSERT INTO g (a, c) VALUES (1, 1) ON DUPLICATE KEY UPDATE c = -1
----
error 3819

ALTER TABLE g DROP CONSTRAINT small

UPDATE g SET a = 7

ALTER TABLE g ADD CONSTRAINT tiny CHECK (b < 3)
----
error 3819

SELECT * FROM g
----
7 | 14 | 1

CREATE TABLE x (id INT PRIMARY KEY, a INT, b INT, KEY ((a + b)))

INSERT INTO x VALUES (1, 1, 2)

CREATE INDEX two ON x ((a + b), (a * b))

SELECT id FROM x WHERE a + b = 3 AND a * b = 2
----
1

ALTER TABLE x ADD k INT CHECK (k > 0)

ALTER TABLE x ADD m INT DEFAULT 0 CHECK (m <> 0)
----
error 3819

UPDATE x SET k = 0
----
error 3819

ALTER TABLE x ADD v DATE DEFAULT CURRENT_TIMESTAMP
----
error 1067

CREATE TABLE ai (id INT AUTO_INCREMENT PRIMARY KEY, s VARCHAR(5), u TEXT)

INSERT INTO ai (s, u) VALUES ('é', 'X')

ALTER TABLE ai DROP PRIMARY KEY
----
error 1075

ALTER TABLE ai CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci

SELECT COUNT(*) FROM ai WHERE s = 'E' AND u = 'x'
----
1

CREATE DATABASE other

RENAME TABLE ai TO other.moved

SELECT s FROM other.moved
----
é

ALTER TABLE other.moved RENAME TO test.ai

RENAME TABLE ai TO tmp, x TO ai, tmp TO x

SELECT s FROM x
----
é

DROP DATABASE other

CHECK TABLE x, absent
----
test.x | check | status | OK
test.absent | check | Error | Table 'test.absent' doesn't exist
test.absent | check | status | Operation failed

ANALYZE TABLE x
----
test.x | analyze | status | OK

PREPARE p FROM 'SELECT ?'

EXECUTE p USING @never
----
NULL

SELECT CAST(X'9876' AS CHAR) IS NULL
----
1

CREATE TABLE j (doc JSON, big BIGINT, ubig BIGINT UNSIGNED)

INSERT INTO j VALUES (JSON_OBJECT('n', 9007199254740993, 'd', 1.50), 9007199254740993, 9007199254740992), (CAST(12.50 AS JSON), 1, 1)

SELECT doc, big = ubig, big > ubig FROM j
----
{"d": 1.50, "n": 9007199254740993} | 0 | 1
12.50 | 1 | 0

INSERT INTO j (big) VALUES ('9223372036854775808')
----
error 1264

INSERT INTO j (big, ubig, doc) VALUES ('9007199254740993.0', '18446744073709551615', '{"n": 9007199254740993}'), ('2.5', ' 7', '[1.0e2]')

UPDATE j SET ubig = '9007199254740993.4' WHERE big = 1

INSERT IGNORE INTO j (big, ubig) VALUES ('9223372036854775808', '-1')

SELECT big, ubig, doc->'$.n' FROM j WHERE big > 3 OR big = 1
----
9007199254740993 | 9007199254740992 | 9007199254740993
1 | 9007199254740993 | NULL
9007199254740993 | 18446744073709551615 | 9007199254740993
9223372036854775807 | 0 | NULL

UPDATE g SET b = 1
----
error 3105

# Generated columns follow triggers, cascades and their own new expressions.
CREATE TABLE p (id INT PRIMARY KEY)

CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE SET NULL ON UPDATE CASCADE)

ALTER TABLE c ADD v INT AS (p * 2)

INSERT INTO p VALUES (1), (2)

INSERT INTO c (id, p) VALUES (1, 1), (2, 2)

DELETE FROM p WHERE id = 1

UPDATE p SET id = 5

SELECT * FROM c
----
1 | NULL | NULL
2 | 5 | 10

CREATE TABLE t1 (a INT PRIMARY KEY, b INT AS (a + 1) STORED, n INT, w INT AS (n + b), KEY (w))

CREATE TRIGGER i BEFORE INSERT ON t1 FOR EACH ROW SET NEW.n = 100

CREATE TRIGGER u BEFORE UPDATE ON t1 FOR EACH ROW SET NEW.n = 200

INSERT INTO t1 (a, n) VALUES (7, 1), (8, 1)

UPDATE t1 SET n = 0 WHERE a = 7

SELECT * FROM t1 WHERE w > 100 ORDER BY w
----
8 | 9 | 100 | 109
7 | 8 | 200 | 208

ALTER TABLE t1 MODIFY w INT AS (n * 2)

ALTER TABLE t1 MODIFY n BIGINT, ADD z INT FIRST

SELECT * FROM t1 ORDER BY a
----
NULL | 7 | 8 | 200 | 400
NULL | 8 | 9 | 100 | 200

DROP TABLE absent
----
error 1051

ALTER TABLE t1 DROP absent
----
error 1091

# The default of a TIMESTAMP is an instant.
SET time_zone = 'Europe/Berlin'

CREATE TABLE z (id INT, at TIMESTAMP DEFAULT '2024-07-01 12:00:00')

SET time_zone = 'America/New_York'

ALTER TABLE z ADD invisible INT

INSERT INTO z (id) VALUES (1)

SELECT at, UNIX_TIMESTAMP(at) FROM z
----
2024-07-01 06:00:00 | 1719828000

SHOW COLUMNS IN z LIKE 'at'
----
at | timestamp | YES |  | 2024-07-01 06:00:00 | 

ALTER TABLE z ADD never DATETIME DEFAULT '0000-00-00 00:00:00'
----
error 1067

SHOW SCHEMAS LIKE 'test'
----
test
