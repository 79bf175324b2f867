CREATE TABLE t (ts TIMESTAMP, meter INT NOT NULL, kwh INT, PRIMARY KEY (meter, ts));
CREATE TABLE tariffs (meter INT PRIMARY KEY, price INT);
CREATE TABLE banned (meter INT PRIMARY KEY);
CREATE VIEW offers AS SELECT * FROM tariffs;
INSERT INTO t VALUES ('2024-01-01', 1, 1), ('2024-01-01', 2, 2), ('2024-02-01', 1, 4); INSERT INTO tariffs VALUES (1, 10), (2, 100);
CREATE CQ joined BEGIN SELECT meter, SUM(kwh * price) AS due INTO joined FROM t JOIN tariffs USING (meter) GROUP BY time(1mo), meter END;
CREATE CQ viewed BEGIN SELECT SUM(kwh * price) AS due INTO viewed FROM t JOIN offers USING (meter) WHERE meter NOT IN (SELECT meter FROM banned) GROUP BY time(1y) END;
CREATE CQ frozen LATE DATA REPAIR EXCEPT tariffs BEGIN SELECT SUM(kwh * price) AS due INTO frozen FROM t JOIN offers USING (meter) GROUP BY time(1y) END;
CREATE CQ recent LATE DATA REPAIR WITHIN 1mo BEGIN SELECT SUM(kwh * price) AS due INTO recent FROM t JOIN tariffs USING (meter) GROUP BY time(1mo) END;
WAIT FOR CQ joined; WAIT FOR CQ viewed; WAIT FOR CQ frozen; WAIT FOR CQ recent

# Only the meter whose tariff has changed is computed again, so this edit of the other's row stays.
UPDATE joined SET due = 0 WHERE meter = 2; UPDATE tariffs SET price = 20 WHERE meter = 1

@x until
SELECT MONTH(ts), meter, due FROM joined ORDER BY 1, 2; SELECT due FROM viewed
----
1 | 1 | 20
1 | 2 | 0
2 | 1 | 80
300

WAIT FOR CQ frozen; WAIT FOR CQ recent; SELECT due FROM frozen; SELECT SUM(due) FROM recent;
SELECT NAME, LATE_DATA, CHANGES_IGNORED FROM sys.CONTINUOUS_QUERIES WHERE NAME IN ('frozen', 'recent')
----
250
250
frozen | REPAIR EXCEPT `tariffs` | 0
recent | REPAIR WITHIN 1mo | 1

INSERT INTO banned VALUES (2); WAIT FOR CQ viewed; SELECT due FROM viewed
----
100

# A lookup table that is emptied and filled again is a change.
TRUNCATE tariffs; INSERT INTO tariffs VALUES (2, 7); WAIT FOR CQ joined; SELECT MONTH(ts), meter, due FROM joined
----
1 | 2 | 14

CREATE CQ c LATE DATA REPAIR EXCEPT banned BEGIN SELECT SUM(kwh) AS kwh INTO x FROM t GROUP BY time(1y) END
----
error 1210: EXCEPT names `banned`

# The source joined to itself.
CREATE TABLE dials (ts TIMESTAMP PRIMARY KEY, dial INT); INSERT INTO dials VALUES ('2024-01-01 01:00:00', 5), ('2024-01-02 01:00:00', 8);
CREATE CQ used BEGIN SELECT SUM(a.dial - b.dial) AS used INTO used FROM dials a JOIN dials b ON b.ts = a.ts - INTERVAL 1 DAY GROUP BY time(1d) END;
WAIT FOR CQ used; UPDATE dials SET dial = 1 WHERE dial = 5

@x until
SELECT DAY(ts), used FROM used
----
2 | 7

# A cycle through a join, closed from either side.
CREATE TABLE a (ts TIMESTAMP PRIMARY KEY, n BIGINT); CREATE TABLE b LIKE a;
CREATE CQ a BEGIN SELECT COUNT(*) AS n INTO a FROM t WHERE kwh IN (SELECT n FROM b) GROUP BY time(1d) END

CREATE CQ b BEGIN SELECT COUNT(*) AS n INTO b FROM a GROUP BY time(1d) END
----
error 1210: cycle

DROP CQ a; CREATE CQ b BEGIN SELECT COUNT(*) AS n INTO b FROM a GROUP BY time(1d) END

CREATE CQ a BEGIN SELECT COUNT(*) AS n INTO a FROM t JOIN b ON b.n = t.kwh GROUP BY time(1d) END
----
error 1210: cycle

# WAIT FOR takes in a query that feeds a joined table.
CREATE CQ share BEGIN SELECT SUM(kwh) * MAX(used) AS n INTO share FROM t, used GROUP BY time(1y) END;
UPDATE dials SET dial = 11 WHERE dial = 8; WAIT FOR CQ share; SELECT n FROM share
----
70
