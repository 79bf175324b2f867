# Where windows overlap, a bucket is filled as in the latest that has it, whichever one is repaired or refreshed.
CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, v INT);
INSERT INTO t VALUES ('2024-01-04', 1);
CREATE CQ filled RESAMPLE EVERY 2d RANGE 4d BOUNDARY '2024-01-01' LATE DATA REPAIR
BEGIN SELECT SUM(v) AS v INTO filled FROM t GROUP BY time(1d) FILL (PREVIOUS) END;
REFRESH CQ filled; UPDATE t SET v = 2

@x until
SELECT DAY(ts), v FROM filled ORDER BY ts
----
1 | NULL
2 | NULL
3 | NULL
4 | 2

REFRESH CQ filled FROM '2024-01-03' TO '2024-01-07'

SELECT COUNT(*) FROM filled; DROP CQ filled; TRUNCATE t
----
4

# A TRUNCATE cancels the repairs that are owed. A late row after it has its bucket computed from what is there.
INSERT INTO t VALUES ('2024-01-01 01:00:00', 1), ('2024-01-01 02:00:00', 2), ('2024-01-01 03:00:00', 4);
CREATE CQ c LATE DATA REPAIR BEGIN SELECT SUM(v) AS v INTO sums FROM t GROUP BY time(1h) END;
REFRESH CQ c; ALTER CQ c PAUSE;
INSERT INTO t VALUES ('2024-01-01 01:30:00', 8), ('2024-01-01 02:30:00', 16);
TRUNCATE t; INSERT INTO t VALUES ('2024-01-01 02:40:00', 32); ALTER CQ c RESUME

@x until
SELECT HOUR(ts), v FROM sums ORDER BY ts
----
1 | 1
2 | 32
3 | 4
