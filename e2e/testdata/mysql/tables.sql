# Keys, indexes, defaults and AUTO_INCREMENT.

CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(10) NOT NULL DEFAULT 'it''s', n INT DEFAULT (2 + 3), UNIQUE KEY by_name (name), KEY (n))

INSERT INTO t (name) VALUES ('a'), ('b')
----
ok 2

INSERT INTO t (id, n) VALUES (10, NULL); INSERT INTO t (name, n) VALUES ('c', 7); SELECT LAST_INSERT_ID()
----
11

SELECT * FROM t ORDER BY id
----
1 | a | 5
2 | b | 5
10 | it's | NULL
11 | c | 7

INSERT INTO t (id, name) VALUES (20, 'x'), (1, 'y')
----
error 1062: Duplicate entry '1' for key 't.PRIMARY'

INSERT INTO t (id, name) VALUES (21, 'a')
----
error 1062: Duplicate entry 'a' for key 't.by_name'

# The failed statements have left nothing.
SELECT COUNT(*) FROM t
----
4

SELECT id FROM t WHERE n IS NULL
----
10

SELECT id FROM t WHERE n < 6 ORDER BY id DESC
----
2
1

SELECT name FROM t WHERE name >= 'b' ORDER BY name DESC
----
it's
c
b

INSERT INTO t (id, name) VALUES (30, 'a') ON DUPLICATE KEY UPDATE n = n + 1
----
ok 2

INSERT IGNORE INTO t (id, name) VALUES (1, 'q'), (31, 'r')
----
ok 1

REPLACE INTO t VALUES (2, 'z', 0)
----
ok 2

UPDATE t SET id = id + 100
----
ok 5

SELECT * FROM t WHERE name IN ('a', 'b', 'z') ORDER BY id
----
101 | a | 6
102 | z | 0

UPDATE t SET n = 99999999999
----
error 1264

DELETE FROM t
----
ok 5

SELECT MAX(id) FROM t; SELECT (SELECT MIN(n) FROM t) IS NULL
----
NULL
1

CREATE TABLE latest (series INT, ts INT, n INT, PRIMARY KEY (series, ts), KEY (n));
INSERT INTO latest VALUES (1, 5, NULL), (1, 9, 3), (2, 7, 4), (2, 1, 8);
SELECT MAX(ts) FROM latest WHERE series = 2; SELECT MAX(ts) FROM latest WHERE series >= 1; SELECT MIN(n) FROM latest;
SELECT l.ts, (SELECT MAX(series) FROM latest) FROM latest l WHERE ts > 5 AND ts <= 7
----
7
9
3
7 | 2

# A table with no primary key, and rows that are the same.
CREATE TABLE bag (a INT, b VARCHAR(5), KEY (a));
INSERT INTO bag VALUES (1, 'x'), (1, 'x'), (2, 'x'), (2, 'x'), (3, NULL)

UPDATE bag SET a = a + 1 ORDER BY b, a
----
ok 5

DELETE FROM bag WHERE a = 2 LIMIT 1
----
ok 1

INSERT INTO bag SELECT a + 10, b FROM bag WHERE a NOT IN (SELECT a - 10 FROM bag)
----
ok 4

SELECT a, b FROM bag WHERE a < 13 ORDER BY a
----
2 | x
3 | x
3 | x
4 | NULL
12 | x

# Bounds that the column's type cannot hold.
CREATE TABLE d (x DECIMAL(5,2) PRIMARY KEY, wide DECIMAL(40,5), day DATE, KEY (wide), KEY (day));
INSERT INTO d VALUES (1.00, -123456789012345678901234567890.5, '2024-01-01'), (1.01, 0, '2024-01-02'), (-7.5, 1e20, '1969-12-31')

SELECT x FROM d WHERE x < 100000 AND wide < 1 ORDER BY wide
----
1.00
1.01

SELECT wide FROM d WHERE day < '2024-01-01 10:00:00' ORDER BY day
----
100000000000000000000.00000
-123456789012345678901234567890.50000

# Collations and prefixes in keys.
CREATE TABLE words (w VARCHAR(20) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, long_text TEXT, KEY (long_text(3)));
INSERT INTO words VALUES ('Éclair', 'abcd'), ('apple', 'abce'), ('Zoo', 'ab')

INSERT INTO words VALUES ('ECLAIR', '')
----
error 1062

SELECT w FROM words WHERE w > 'B' ORDER BY w
----
Éclair
Zoo

SELECT w FROM words WHERE long_text > 'abcd' OR long_text = 'ab' ORDER BY w
----
apple
Zoo

CREATE VIEW v AS SELECT a, COUNT(*) AS n FROM bag GROUP BY a

SELECT * FROM v WHERE n > 1 ORDER BY a
----
3 | 2
13 | 2

CREATE TABLE v (a INT)
----
error 1050

TRUNCATE bag; SELECT COUNT(*), SUM(a) FROM bag
----
0 | NULL

SELECT * FROM nowhere
----
error 1146

SELECT nothing FROM t
----
error 1054

SELECT 1; SELECT oops; INSERT INTO bag VALUES (1, 'late')
----
error 1054

SELECT COUNT(*) FROM bag
----
0

# Sums of integers and decimals are exact.
CREATE TABLE big (n BIGINT, d DECIMAL(10,2));
INSERT INTO big VALUES (9007199254740992, 1.10), (1, 2.25), (9223372036854775807, NULL)

SELECT SUM(n), AVG(n), SUM(d), AVG(d), SUM(d + 0), AVG(DISTINCT d) FROM big
----
9232379236109516800 | 3077459745369838933.3333 | 3.35 | 1.675000 | 3.35 | 1.675000

SELECT n, SUM(n) OVER (ORDER BY n), AVG(d) OVER (ORDER BY n ROWS 1 PRECEDING) FROM big ORDER BY n
----
1 | 1 | 2.250000
9007199254740992 | 9007199254740993 | 1.675000
9223372036854775807 | 9232379236109516800 | 1.100000
