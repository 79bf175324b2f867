# A copy keeps a local time that the clocks skip.
CREATE TABLE wall (ts DATETIME PRIMARY KEY, v INT);
INSERT INTO wall VALUES ('2024-03-10 01:59:00', 1), ('2024-03-10 02:30:00', 2), ('2024-03-10 03:00:00', 3), ('2024-03-10 03:30:00', 4);
CREATE CQ copier RESAMPLE EVERY 1h TIME ZONE 'America/New_York' BEGIN SELECT * INTO copied FROM wall END;
REFRESH CQ copier; UPDATE wall SET ts = '2024-03-10 02:45:00' WHERE v = 2

@x until
SELECT * FROM copied ORDER BY ts
----
2024-03-10 01:59:00.000000 | 1
2024-03-10 02:45:00.000000 | 2
2024-03-10 03:00:00.000000 | 3
2024-03-10 03:30:00.000000 | 4

CREATE TABLE instants (ts TIMESTAMP PRIMARY KEY, v INT);
CREATE OR REPLACE CQ copier RESAMPLE EVERY 1h TIME ZONE 'America/New_York' BEGIN SELECT * INTO instants FROM wall END

SHOW WARNINGS
----
Warning | 1210 | Time column ts of target test.instants is a timestamp, in which all the local times that America/New_York skips at a clock change become one; make it a DATETIME(6)

# PAUSE does not wait for a REFRESH, which goes on.
CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, v INT); INSERT INTO t VALUES ('2024-01-01 01:00:00', 1), ('2024-01-01 02:00:00', 2), ('2024-01-01 03:00:00', 4);
CREATE CQ c LATE DATA IGNORE BEGIN SELECT SUM(v) AS v INTO sums FROM t GROUP BY time(1h) END;
REFRESH CQ c; UPDATE t SET v = 32 WHERE v = 2; DELETE FROM t WHERE v = 4

@holder
BEGIN; SELECT * FROM sums FOR UPDATE

REFRESH CQ c FROM '2024-01-01 02:00' TO '2024-01-01 04:00' NO WAIT

@x until
SELECT COUNT(*) FROM sys.TRANSACTIONS WHERE STATE = 'WAITING'
----
1

SET innodb_lock_wait_timeout = 5; ALTER CQ c PAUSE

@holder
ROLLBACK

@x until
SELECT HOUR(ts), v FROM sums ORDER BY ts; SELECT STATE FROM sys.CONTINUOUS_QUERIES WHERE NAME = 'c'
----
1 | 1
2 | 32
PAUSED
