USE kept; SELECT * FROM readings ORDER BY ts
----
2024-01-01 00:00:00 | 2 | none
2024-01-02 00:00:00 | 2 | none

# The changes from before the column was added.
SELECT YEAR(ts), v, note, __op FROM readings@incr('incrementType' = 'DETAIL') ORDER BY __tso, __seq
----
1900 | 1 | none | INSERT
2024 | 2 | none | INSERT
2024 | 2 | none | INSERT

SELECT * FROM brief@incr('startTso' = 1)
----
error 5102

SELECT CARDINALITY FROM information_schema.STATISTICS WHERE TABLE_NAME = 'readings' AND INDEX_NAME = 'v'
----
1

SELECT POLICY LIKE '%110y%' FROM sys.MAINTENANCE WHERE TABLE_NAME = 'readings' AND ACTIVITY = 'RETAIN'
----
1

# Retention's cut keeps the bucket whose row has gone.
REFRESH CQ yearly FROM '1899-01-01'

SELECT v FROM yearly ORDER BY ts
----
1
4
