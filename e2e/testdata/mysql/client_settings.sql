# The settings that drivers change.

CREATE TABLE t (a INT PRIMARY KEY, s VARCHAR(5)); CREATE TABLE copy (a INT);
INSERT INTO t VALUES (1, 'a'), (2, 'A'), (3, 'b'), (4, 'c');
CREATE PROCEDURE every() SELECT a FROM t

SET sql_select_limit = 2; SELECT * FROM t; SELECT a FROM t WHERE a > 1; SELECT a FROM t ORDER BY a DESC
----
1 | a
2 | A
2
3
4
3

SELECT DISTINCT a FROM t; SELECT a FROM t UNION ALL SELECT 9; SELECT a FROM t FOR UPDATE
----
1
2
1
2
1
2

# It yields to a LIMIT, and is not for the queries inside a statement.
SELECT a FROM t LIMIT 3; SELECT COUNT(*) FROM (SELECT a FROM t ORDER BY a) d; CALL every();
INSERT INTO copy SELECT a FROM t ORDER BY a; SELECT COUNT(*) FROM copy
----
1
2
3
4
1
2
3
4
4

PREPARE p FROM 'SELECT a FROM t'; EXECUTE p; SET sql_select_limit = DEFAULT; EXECUTE p; SELECT @@sql_select_limit
----
1
2
1
2
3
4
18446744073709551615

SET time_zone = 'europe/berlin'; SELECT LOWER(@@time_zone), FROM_UNIXTIME(1720000000)
----
europe/berlin | 2024-07-03 11:46:40

SET time_zone = '+25:00'
----
error 1298

SET time_zone = '+14:01'
----
error 1298

SET time_zone = '-13:59'; SET time_zone = '+5:30'; SELECT @@time_zone, FROM_UNIXTIME(0)
----
+05:30 | 1970-01-01 05:30:00

SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci; SELECT @@collation_connection, 'a' = 'A'
----
utf8mb4_0900_ai_ci | 1

# A column's collation goes before the connection's.
SELECT a FROM t WHERE s = 'a'; SELECT a FROM t WHERE s IN ('A', 'B'); SELECT a FROM t WHERE s LIKE 'a%'; SELECT COUNT(*) FROM t WHERE 'a' = s GROUP BY s
----
1
2
1
1

SET NAMES 'utf8mb4' COLLATE 'utf8mb4_bin', autocommit = 1; SELECT @@collation_connection, 'a' = 'A'
----
utf8mb4_bin | 0

SET NAMES utf8; SELECT @@character_set_client, @@character_set_results, @@collation_connection
----
utf8mb3 | utf8mb3 | utf8mb3_general_ci

SET NAMES utf8mb4 COLLATE latin1_bin
----
error 1253

SET NAMES utf8mb4 COLLATE no_such
----
error 1273

SET NAMES klingon
----
error 1115

SET NAMES DEFAULT; SELECT @@character_set_client
----
utf8mb4

SET character_set_results = NULL; SET @saved = @@character_set_results; SET character_set_results = @saved; SELECT 'é'
----
é

# Names need no quotes for letters beyond ASCII.
CREATE TABLE café (größe INT); INSERT INTO café VALUES (1); SELECT é.größe AS 大小 FROM test.café é
----
1

# Date functions that tools count on.
SELECT MAKEDATE(2024, 60), ADDTIME('2024-01-31 23:00:00', '01:30:00.5'), SUBTIME('10:00:00', '11:00:00'), MAKETIME(25, 1, 2), SEC_TO_TIME(3661),
  TO_SECONDS('2024-01-01'), UTC_DATE() = DATE(UTC_TIMESTAMP()), PERIOD_ADD(202411, 3), PERIOD_DIFF(202402, 202311)
----
2024-02-29 | 2024-02-01 00:30:00.500000 | -01:00:00 | 25:01:02 | 01:01:01 | 63871286400 | 1 | 202502 | 3

SET time_zone = '+00:00';
SELECT STR_TO_DATE('202101 Sunday', '%X%V %W'), STR_TO_DATE('2024-01-02 03:04:05.05', '%Y-%m-%d %H:%i:%s.%f'), WEEK('2021-01-03', 3), EXTRACT(WEEK FROM '2021-01-03'),
  HOUR(CURTIME()) = HOUR(NOW()), FROM_UNIXTIME(1.25), '2024-01-01 00:00:00.125' + INTERVAL 1 DAY
----
2021-01-03 | 2024-01-02 03:04:05.050000 | 53 | 1 | 1 | 1970-01-01 00:00:01.25 | 2024-01-02 00:00:00.125000

SELECT 1 / 0; SHOW COUNT(*) WARNINGS; SHOW WARNINGS LIMIT 1; SHOW ERRORS; SHOW COUNT(*) ERRORS
----
NULL
1
Warning | 1365 | Division by 0
0

SELECT * FROM nowhere
----
error 1146

SHOW COUNT(*) ERRORS
----
1
