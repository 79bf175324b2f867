# Stored queries do what they did: they take in neither history nor prices, and one ignores changes.
USE kept; SELECT NAME, FORMAT_VERSION, LATE_DATA, DEFINITION LIKE '%LATE DATA%', DEFINITION LIKE '%neither history%' FROM sys.CONTINUOUS_QUERIES ORDER BY NAME
----
filled | 2 | REPAIR | 1 | 1
once | 1 | IGNORE | 1 | 0
priced | 2 | REPAIR EXCEPT `prices` | 1 | 1

ALTER CQ once RESUME; ALTER CQ priced RESUME; ALTER CQ filled RESUME;
UPDATE prices SET price = 100; UPDATE t SET v = 3 WHERE v = 2;
WAIT FOR CQ once; WAIT FOR CQ priced; WAIT FOR CQ filled;
SELECT DATE(ts), v FROM once ORDER BY ts; SELECT DATE(ts), v FROM priced ORDER BY ts; SELECT HOUR(ts), v FROM filled WHERE ts < '2024-01-02' ORDER BY ts
----
2024-01-01 | 3
2024-02-01 | 4
2024-01-01 | 400
2024-02-01 | 40
0 | NULL
1 | 1
2 | 1
3 | 1
4 | 3
5 | 3

# Their owners may have purged with DELETE, so the switch keeps the buckets from before the oldest row.
DELETE FROM t WHERE ts < '2024-02-01'; UPDATE t SET v = 5;
CREATE OR REPLACE CQ once BEGIN SELECT SUM(v) AS v INTO once FROM t GROUP BY time(1d) END;
WAIT FOR CQ once; SELECT DATE(ts), v FROM once ORDER BY ts; SELECT FORMAT_VERSION FROM sys.CONTINUOUS_QUERIES WHERE NAME = 'once'
----
2024-01-01 | 3
2024-02-01 | 5
3
