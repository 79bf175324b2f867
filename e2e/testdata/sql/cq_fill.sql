# FILL works across windows, from a group's first value until some time after its last.
CREATE TABLE t (ts TIMESTAMP, site VARCHAR(5), v INT, KEY (ts));
INSERT INTO t VALUES ('2024-01-01 01:10:00', 'a', 10), ('2024-01-01 01:50:00', 'a', 2), ('2024-01-01 04:20:00', 'a', 42), ('2024-01-01 02:00:00', NULL, 5);
CREATE CQ linear_ BEGIN SELECT site, SUM(v) AS v INTO linear_ FROM t GROUP BY time(1h), site FILL (LINEAR) FOR 2h END;
CREATE CQ previous_ RESAMPLE EVERY 6h BEGIN SELECT site, LAST(v) AS v INTO previous_ FROM t GROUP BY time(1h), site FILL (PREVIOUS) FOR 2h END;
CREATE CQ zero_ BEGIN SELECT site, COUNT(*) AS v INTO zero_ FROM t GROUP BY time(1h), site FILL (0) END;
WAIT FOR CQ linear_; WAIT FOR CQ previous_; REFRESH CQ zero_; REFRESH CQ zero_

SELECT HOUR(l.ts), l.v, p.v, z.v FROM linear_ l JOIN previous_ p USING (ts, site) JOIN zero_ z USING (ts, site) ORDER BY 1;
SELECT COUNT(*), SUM(v) FROM zero_ WHERE site IS NULL
----
1 | 12 | 2 | 2
2 | 22 | 2 | 0
3 | 32 | 2 | 0
4 | 42 | 42 | 1
5 | NULL | 42 | 0
6 | NULL | 42 | 0
1001 | 1

# LINEAR is mended when the next value arrives.
INSERT INTO t VALUES ('2024-01-01 07:00:00', 'a', 45)

@x until
SELECT HOUR(ts), v FROM linear_ WHERE site = 'a' AND HOUR(ts) BETWEEN 5 AND 7 ORDER BY ts
----
5 | 43
6 | 44
7 | 45

# A group that has gone takes its filled rows with it.
DELETE FROM t WHERE site IS NULL; WAIT FOR CQ zero_; SELECT COUNT(*) FROM zero_ WHERE site IS NULL
----
0

# PREVIOUS and LINEAR go by the nearest values that are not NULL.
CREATE TABLE r (ts TIMESTAMP PRIMARY KEY, a INT, b INT);
INSERT INTO r VALUES ('2024-01-01 00:10:00', 1, 10), ('2024-01-01 01:10:00', 2, NULL), ('2024-01-01 03:10:00', 4, 40);
CREATE CQ p BEGIN SELECT MAX(a) AS a, MAX(b) AS b INTO held FROM r GROUP BY time(1h) FILL (PREVIOUS) END;
CREATE CQ l BEGIN SELECT MAX(a) AS a, MAX(b) AS b INTO sloped FROM r GROUP BY time(1h) FILL (LINEAR) END;
WAIT FOR CQ p; WAIT FOR CQ l;
SELECT h.a, h.b, s.a, s.b FROM held h JOIN sloped s USING (ts) ORDER BY ts LIMIT 4
----
1 | 10 | 1 | 10
2 | NULL | 2 | NULL
2 | 10 | 3 | 30
4 | 40 | 4 | 40

# A bucket that HAVING has removed is not empty.
INSERT INTO r (ts) VALUES ('2024-01-01 01:20:00');
CREATE CQ sparse BEGIN SELECT COUNT(*) AS n INTO sparse FROM r GROUP BY time(1h) HAVING COUNT(*) < 2 FILL (0) FOR 1h END;
WAIT FOR CQ sparse; SELECT HOUR(ts), n FROM sparse ORDER BY ts
----
0 | 1
2 | 0
3 | 1
4 | 0

CREATE CQ c BEGIN SELECT COUNT(*) AS n INTO x FROM r GROUP BY time(1h) FILL (0) FOR 10m END
----
error 1210: less than a bucket

CREATE CQ c BEGIN SELECT SUM(a) AS a INTO x FROM r GROUP BY time(1h) FILL (0.5) END
----
error 1210: no value for select item a
