CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, n INT); INSERT INTO t VALUES ('2024-01-01', 1);
CREATE USER reader IDENTIFIED BY 'r3ad'; GRANT SELECT ON test.* TO reader

@reader login reader r3ad
USE test; SELECT n, CURRENT_USER() FROM t
----
1 | reader@%

@reader
INSERT INTO t VALUES ('2024-01-02', 2)
----
error 1142

@reader
SELECT LOAD_FILE('/etc/passwd')
----
NULL

@reader
SELECT 1 INTO OUTFILE '/tmp/cqsql-must-not-exist'
----
error 1227: FILE

@reader
SET GLOBAL max_connections = 1
----
error 1227

@reader
CREATE CQ c BEGIN SELECT SUM(n) AS n INTO out_ FROM t GROUP BY time(1h) END
----
error 1044: EVENT

# Not even root reaches the server's files unless it is started so.
SELECT 1 INTO OUTFILE '/tmp/cqsql-must-not-exist'
----
error 1290: --secure-file-priv

LOAD DATA INFILE '/etc/passwd' INTO TABLE t
----
error 1290

UPDATE mysql.user SET authentication_string = ''
----
error 1235

# An account sees only its own work.
BEGIN; UPDATE t SET n = 2; SELECT DISTINCT OBJECT_ID, USER_NAME FROM sys.LOCKS JOIN sys.TRANSACTIONS ON ID = TX_ID
----
test.t | root

@reader
SELECT (SELECT COUNT(*) FROM sys.LOCKS), (SELECT GROUP_CONCAT(USER_NAME) FROM sys.TRANSACTIONS), (SELECT GROUP_CONCAT(user) FROM information_schema.processlist)
----
0 | reader | reader

@reader
SET @first = CONNECTION_ID() DIV 10000000 * 10000000 + 1; KILL @first
----
error 1095

KILL 999999
----
error 1094

KILL QUERY 'nonsense'
----
error 1210

KILL TRANSACTION '00000000-0000-8000-8000-000000000000'
----
ok 0

SHOW WARNINGS
----
Warning | 1094 | No transaction with id 00000000-0000-8000-8000-000000000000 is running

ROLLBACK; GRANT PROCESS ON *.* TO reader; REVOKE SELECT ON test.* FROM reader

@reader
SELECT COUNT(*) > 1 FROM information_schema.processlist
----
1

@reader
SELECT * FROM t
----
error 1142

# A failed account statement changes nothing.
CREATE USER newcomer, reader
----
error 1396

SELECT COUNT(*) FROM mysql.user WHERE user = 'newcomer'
----
0

SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED
----
error 1235

DELETE FROM sys.LOCKS
----
error 1044

SELECT table_name FROM information_schema.tables WHERE table_schema = 'sys' AND table_name IN ('LOCKS', 'SQL_QUERIES') ORDER BY 1
----
LOCKS
SQL_QUERIES

CREATE SQL SECURITY INVOKER VIEW as_reader AS SELECT n FROM t; GRANT SELECT ON test.as_reader TO reader

@reader
SELECT * FROM as_reader
----
error 1356
