# A new query fills in history by itself, and follows late rows, corrections and rows older than any window.
CREATE TABLE t (ts TIMESTAMP, g INT NOT NULL, v INT, PRIMARY KEY (g, ts));
INSERT INTO t VALUES ('2024-01-01 09:00:00', 1, 1), ('2024-01-02 09:00:00', 1, 2), ('2024-01-02 21:00:00', 2, 4);
CREATE CQ days BEGIN SELECT g, SUM(v) AS v INTO days FROM t GROUP BY time(1d), g END;
CREATE CQ months BEGIN SELECT SUM(v) AS v INTO months FROM days GROUP BY time(1mo) END

@x until
SELECT DATE(ts), v FROM months
----
2024-01-01 | 7

INSERT INTO t VALUES ('1999-05-05', 1, 8); DELETE FROM t WHERE v = 1; UPDATE t SET ts = '2024-02-01' WHERE v = 4

@x until
SELECT DATE(ts), v FROM months ORDER BY ts
----
1999-05-01 | 8
2024-01-01 | 2
2024-02-01 | 4

WAIT FOR CQ months; SELECT NAME, LATE_DATA, BUCKETS_OWED, CHANGES_IGNORED, COMPLETE_UNTIL >= DATE_FORMAT(NOW() - INTERVAL 1 HOUR, '%Y-%m-01') FROM sys.CONTINUOUS_QUERIES
----
days | REPAIR | 0 | 0 | 1
months | REPAIR | 0 | 0 | 1

# A row that comes out the same is not written.
SET @from = COMMIT_WATERMARK(); INSERT INTO t VALUES ('2024-01-02 10:00:00', 1, 0), ('2024-01-02 10:00:00', 3, 0); WAIT FOR CQ months; REFRESH CQ days;
SET @to = COMMIT_WATERMARK()

SELECT g, v FROM days@incr('startTso' = @from, 'endTso' = @to); SELECT COUNT(*) FROM months@incr('startTso' = @from, 'endTso' = @to)
----
3 | 0
0

# A paused query shows what it owes, and WAIT FOR says why it cannot wait.
ALTER CQ days PAUSE; INSERT INTO t VALUES ('2024-01-05', 1, 16), ('2024-01-07', 1, 32);
SELECT BUCKETS_OWED, COMPLETE_UNTIL FROM sys.CONTINUOUS_QUERIES
----
2 | 2024-01-05 00:00:00.000000
0 | 2024-01-01 00:00:00.000000

WAIT FOR CQ months
----
error 1210: test.days is paused

ALTER CQ days RESUME; WAIT FOR CQ months; SELECT SUM(v) FROM months
----
62

WAIT FOR CQ nothing
----
error 1539

# Whoever may read the target may wait for it.
CREATE USER biller; GRANT SELECT ON test.months TO biller

@biller login biller
WAIT FOR CQ test.months

@biller
WAIT FOR CQ test.days
----
error 1044

UPDATE t SET v = v + 100 WHERE v = 32; WAIT FOR CQ months; SELECT SUM(v) FROM months; DROP CQ months; DROP CQ days
----
162

# Rows that a target had before are kept until REFRESH.
CREATE TABLE old (ts TIMESTAMP PRIMARY KEY, v INT); INSERT INTO old VALUES ('2024-01-05', 555), ('2024-01-06', 666);
CREATE CQ c BEGIN SELECT SUM(v) AS v INTO old FROM t GROUP BY time(1d) END; SHOW WARNINGS
----
Warning | 1210 | Target test.old has rows already. Those that differ from the query's are kept, and not repaired, until REFRESH CQ test.c replaces them with what the source then gives

WAIT FOR CQ c; UPDATE t SET v = v + 1 WHERE v >= 16; WAIT FOR CQ c;
SELECT DAY(ts), v FROM old WHERE ts BETWEEN '2024-01-05' AND '2024-01-07' ORDER BY ts; SELECT CHANGES_IGNORED FROM sys.CONTINUOUS_QUERIES
----
5 | 555
6 | 666
7 | 133
1

REFRESH CQ c; UPDATE t SET v = 18 WHERE v = 17

WAIT FOR CQ c; SELECT DAY(ts), v FROM old WHERE ts BETWEEN '2024-01-05' AND '2024-01-07' ORDER BY ts; DROP CQ c
----
5 | 18
7 | 133

# IGNORE computes no history, and counts what it leaves out.
CREATE CQ c LATE DATA IGNORE BEGIN SELECT SUM(v) AS v INTO once FROM t GROUP BY time(1d) END;
UPDATE t SET v = v + 1 WHERE v >= 16; WAIT FOR CQ c;
SELECT COUNT(*) FROM once; SELECT LATE_DATA, CHANGES_IGNORED FROM sys.CONTINUOUS_QUERIES; DROP CQ c
----
0
IGNORE | 2

# WHERE may use the time column.
CREATE CQ c TIME ZONE 'Europe/Berlin' BEGIN SELECT SUM(v) AS v INTO by_day FROM t WHERE HOUR(ts) BETWEEN 8 AND 19 GROUP BY time(1y) END;
WAIT FOR CQ c; SELECT v FROM by_day; DROP CQ c
----
2

# Nothing is stored cut short, whatever the session's settings.
SET sql_mode = '', group_concat_max_len = 10;
CREATE CQ c BEGIN SELECT GROUP_CONCAT(REPEAT('x', 30000) SEPARATOR '') AS text INTO texts FROM t GROUP BY time(1y) END;
WAIT FOR CQ c; SELECT LENGTH(text) FROM texts ORDER BY ts; DROP CQ c
----
30000
180000

CREATE TABLE narrow (ts TIMESTAMP PRIMARY KEY, text VARCHAR(3));
CREATE CQ c BEGIN SELECT GROUP_CONCAT(v) AS text INTO narrow FROM t GROUP BY time(1y) END

WAIT FOR CQ c
----
error 1406: test.c cannot catch up: Column text of test.narrow

ALTER TABLE narrow MODIFY text TEXT; WAIT FOR CQ c; SELECT COUNT(*) FROM narrow
----
2

# A repair updates a row in place, so what else it holds, and what refers to it, stays. That needs no more privileges.
CREATE TABLE bills (id INT AUTO_INCREMENT PRIMARY KEY, ts TIMESTAMP, g INT, v INT, paid BOOL DEFAULT 0, UNIQUE KEY (ts, g));
CREATE TABLE payments (bill INT, FOREIGN KEY (bill) REFERENCES bills (id) ON DELETE CASCADE);
CREATE USER maker; GRANT EVENT, INSERT, DELETE ON test.* TO maker; GRANT SELECT ON test.t TO maker

@maker login maker
CREATE CQ test.bills BEGIN SELECT g, SUM(v) AS v INTO bills FROM t GROUP BY time(1y), g END; WAIT FOR CQ test.bills

INSERT INTO payments SELECT id FROM bills; UPDATE bills SET paid = 1; UPDATE t SET v = v + 1; WAIT FOR CQ bills;
SELECT COUNT(*) FROM payments; SELECT SUM(paid), SUM(v) = (SELECT SUM(v) FROM t) FROM bills
----
4
4 | 1

# A job would wait for the session's own table locks.
LOCK TABLES t WRITE

WAIT FOR CQ bills
----
error 1192

UNLOCK TABLES; CREATE PROCEDURE bill() BEGIN PREPARE waiting FROM 'WAIT FOR CQ bills'; EXECUTE waiting; END; CALL bill()

# Where midnight repeats, a date is in its own day.
CREATE TABLE dates (d DATE PRIMARY KEY, v INT); INSERT INTO dates VALUES ('2024-11-02', 1), ('2024-11-03', 2);
CREATE CQ havana TIME ZONE 'America/Havana' BEGIN SELECT SUM(v) AS v INTO havana FROM dates GROUP BY time(1cd) END;
WAIT FOR CQ havana; UPDATE dates SET v = 4 WHERE v = 2; WAIT FOR CQ havana; SELECT DAY(d), v FROM havana ORDER BY d
----
2 | 1
3 | 4

CREATE TABLE whole (d TIMESTAMP PRIMARY KEY, v INT); CREATE CQ mean BEGIN SELECT AVG(v) AS v INTO whole FROM dates GROUP BY time(1y) END; SHOW WARNINGS
----
Warning | 1210 | Column v of target test.whole is a int, so the decimal(24,4) that is computed for it will be rounded
