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
