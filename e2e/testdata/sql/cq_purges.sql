CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, v INT);
INSERT INTO t VALUES ('2024-01-10', 1), ('2024-02-10', 2), ('2024-02-20', 4), ('2024-03-10', 8);
CREATE CQ days BEGIN SELECT SUM(v) AS v INTO days FROM t GROUP BY time(1d) END;
CREATE CQ months BEGIN SELECT SUM(v) AS v INTO months FROM t GROUP BY time(1mo) END

# A purge waits for history, and cuts where no bucket is split.
MAINTAIN TABLE t RETAIN BEFORE '2024-02-15'

SHOW WARNINGS; SELECT SUM(v) FROM t; SELECT SUM(v) FROM days; SELECT SUM(v) FROM months
----
Warning | 1210 | test.t is cut at 2024-02-01T00:00:00Z, as far as the buckets of its continuous queries allow
14
15
15

UPDATE t SET v = 12 WHERE v = 2; SHOW WARNINGS; WAIT FOR CQ months; SELECT MONTH(ts), v FROM months ORDER BY ts
----
1 | 1
2 | 16
3 | 8

# A write into a closed bucket gets a warning, by any path, and is counted.
DROP CQ days; INSERT INTO t VALUES ('2024-01-20', 100), ('2024-01-21', 100); SHOW WARNINGS
----
Warning | 1210 | The bucket of 2024-01-20T00:00:00Z is closed, as rows of it have been purged: continuous query test.months will not take this change into test.months

UPDATE t SET v = v + 1 WHERE ts = '2024-01-20'; SHOW COUNT(*) WARNINGS;
INSERT INTO t SELECT ts + INTERVAL 2 DAY, v FROM t WHERE v = 101; SHOW COUNT(*) WARNINGS;
DELETE FROM t WHERE ts = '2024-01-21'; SHOW COUNT(*) WARNINGS
----
1
1
1

WAIT FOR CQ months; SELECT v FROM months WHERE MONTH(ts) = 1; SELECT CHANGES_IGNORED FROM sys.CONTINUOUS_QUERIES
----
1
5

# A paused query holds its rows.
ALTER CQ months PAUSE; UPDATE t SET v = 9 WHERE v = 8; MAINTAIN TABLE t RETAIN BEFORE '2024-04-01'

SHOW WARNINGS; SELECT v FROM t; ALTER CQ months RESUME
----
Warning | 1210 | Some of the rows are left, as continuous query test.months has yet to read them
9

# TRUNCATE closes the buckets that it empties.
WAIT FOR CQ months; TRUNCATE t; INSERT INTO t VALUES ('2024-03-11', 100), ('2024-04-11', 32); SHOW COUNT(*) WARNINGS
----
1

REFRESH CQ months

WAIT FOR CQ months; SELECT MONTH(ts), v FROM months ORDER BY ts
----
1 | 1
2 | 16
3 | 9
4 | 32

# Closed buckets cannot be moved to another grid. A new item is computed where it can be.
CREATE OR REPLACE CQ months BEGIN SELECT SUM(v) AS v INTO months FROM t GROUP BY time(1y) END
----
error 1210: cannot be computed again

CREATE OR REPLACE CQ months BEGIN SELECT SUM(v) AS v, COUNT(*) AS n INTO months FROM t GROUP BY time(1mo) END;
WAIT FOR CQ months; SELECT MONTH(ts), v, n FROM months ORDER BY ts
----
1 | 1 | NULL
2 | 16 | NULL
3 | 9 | NULL
4 | 32 | 1

MAINTAIN TABLE t RETAIN BEFORE 'last week'
----
error 1210: RETAIN BEFORE

CREATE USER keeper; GRANT SELECT, ALTER ON test.* TO keeper

@keeper login keeper
MAINTAIN TABLE test.t RETAIN BEFORE '2025-01-01'
----
error 1142: DELETE

# Closed buckets stay closed under another source.
CREATE CQ hours BEGIN SELECT SUM(v) AS v INTO hours FROM t GROUP BY time(1h) END

CREATE OR REPLACE CQ months BEGIN SELECT SUM(v) AS v INTO months FROM hours GROUP BY time(1mo) END

WAIT FOR CQ months; SELECT SUM(v) FROM months
----
58

# A target that is truncated fills again, and the next level goes on following it.
TRUNCATE hours; INSERT INTO t VALUES ('2024-04-12', 64); WAIT FOR CQ months; SELECT SUM(v) FROM hours; SELECT SUM(v) FROM months
----
196
122

# A purge of tariffs closes the months up to its instant, which they may have priced.
CREATE TABLE r (ts TIMESTAMP PRIMARY KEY, kwh INT); INSERT INTO r VALUES ('2024-06-10', 2), ('2025-02-10', 3);
CREATE TABLE tariffs (starts TIMESTAMP PRIMARY KEY, ends TIMESTAMP, price INT);
INSERT INTO tariffs VALUES ('2024-01-01', '2025-01-01', 30), ('2025-01-01', '2038-01-01', 40);
CREATE CQ bills BEGIN SELECT SUM(kwh * price) AS due INTO bills FROM r JOIN tariffs ON ts >= starts AND ts < ends GROUP BY time(1mo) END;
MAINTAIN TABLE tariffs RETAIN BEFORE '2025-01-01'

UPDATE tariffs SET price = 50; WAIT FOR CQ bills; SELECT due FROM bills ORDER BY ts
----
60
150

# A DATETIME is purged as it reads, and at the edges of buckets in the query's zone.
CREATE TABLE wall (ts DATETIME PRIMARY KEY, v INT); INSERT INTO wall VALUES ('2024-06-30 23:30', 1), ('2024-07-01 00:00', 2), ('2024-07-01 01:30', 4);
CREATE CQ wall TIME ZONE 'Europe/Berlin' BEGIN SELECT SUM(v) AS v INTO by_wall FROM wall GROUP BY time(1mo) END;
MAINTAIN TABLE wall RETAIN BEFORE '2024-07-01'

ALTER TABLE wall SET MAINTENANCE (retention = '100y'); MAINTAIN TABLE wall RETAIN BEFORE '2024-07-02'

SELECT SUM(v) FROM wall
----
6
