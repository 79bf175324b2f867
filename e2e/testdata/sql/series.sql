# The functions and clauses for time series, on few enough rows to work out.
CREATE TABLE m (ts TIMESTAMP, host VARCHAR(5), v INT, PRIMARY KEY (host, ts));
INSERT INTO m VALUES ('2024-01-01 00:01', 'a', 10), ('2024-01-01 00:04', 'a', 20), ('2024-01-01 00:16', 'a', 45), ('2024-01-01 00:11', 'b', 7), ('2024-01-01 00:12', 'b', NULL)

SELECT PERCENTILE(v, 0), PERCENTILE(v, 0.25), MEDIAN(v), PERCENTILE(v, 1), APPROX_PERCENTILE(v, 1), ROUND(APPROX_PERCENTILE(v, 0.5)), APPROX_COUNT_DISTINCT(host) FROM m;
SELECT MEDIAN(v), APPROX_PERCENTILE(v, 0.5), APPROX_COUNT_DISTINCT(v), QUANTILE_SKETCH(v), SKETCH_MERGE(NULL), SKETCH_COUNT(NULL) FROM m WHERE v > 100;
SELECT SKETCH_PERCENTILE(SKETCH_MERGE(q), 0), SKETCH_COUNT(SKETCH_MERGE(d)) FROM (SELECT QUANTILE_SKETCH(v) q, DISTINCT_SKETCH(v DIV 15) d FROM m GROUP BY host) s;
SELECT SKETCH_COUNT(SKETCH_MERGE(d)) FROM (SELECT DISTINCT_SKETCH(5) d UNION ALL SELECT DISTINCT_SKETCH(5.00) UNION ALL SELECT DISTINCT_SKETCH(5e0)) s;
SELECT MEDIAN(v) OVER (ORDER BY ts ROWS 1 PRECEDING) FROM m WHERE host = 'a'
----
7 | 9.25 | 15 | 45 | 45 | 15 | 2
NULL | NULL | 0 | NULL | NULL | NULL
7 | 3
1
10
15
32.5

SELECT PERCENTILE(v, 95) FROM m
----
error 1210: from 0 to 1

SELECT PERCENTILE(v, v) FROM m
----
error 1210: the same for all rows

SELECT SKETCH_COUNT('hello')
----
error 1210: no sketch

SELECT SKETCH_PERCENTILE(LEFT(QUANTILE_SKETCH(v), 20), 0.5) FROM m
----
error 1210: cut short

SELECT SKETCH_COUNT(QUANTILE_SKETCH(v)) FROM m
----
error 1210: takes a DISTINCT_SKETCH

SELECT SKETCH_MERGE(s) FROM (SELECT QUANTILE_SKETCH(1) s UNION ALL SELECT DISTINCT_SKETCH(1)) t
----
error 1210: cannot be merged

# The WHERE says what to fill, or else the rows of all groups do.
SELECT MINUTE(time(5m)), host, SUM(v) FROM m WHERE ts >= '2024-01-01 00:02' AND ts < '2024-01-01 00:25' GROUP BY time(5m), host FILL (PREVIOUS) ORDER BY 2, 1
----
0 | a | 20
5 | a | 20
10 | a | 20
15 | a | 45
20 | a | 45
0 | b | NULL
5 | b | NULL
10 | b | 7
15 | b | 7
20 | b | 7

SELECT time(5m) AS t, LAST(v), MAX(v) / 2 FROM m WHERE host = 'a' GROUP BY t FILL (LINEAR)
----
2024-01-01 00:00:00 | 20 | 10.0000
2024-01-01 00:05:00 | 28 | 14.1667
2024-01-01 00:10:00 | 37 | 18.3333
2024-01-01 00:15:00 | 45 | 22.5000

SELECT MINUTE(time(5m)) AS at, host, COUNT(*) AS n FROM m GROUP BY time(5m), host HAVING n < 2 OR at > 0 FILL (0) FOR 5m ORDER BY host, at;
SELECT DAY(TIME_BUCKET('1 day', ts)) AS d, COUNT(*) FROM m WHERE ts BETWEEN '2023-01-01' AND '2023-01-02' GROUP BY TIME_BUCKET('1 day', ts) FILL (-1);
SELECT SUM(n), SUM(total) FROM (SELECT COUNT(*) n, SUM(COUNT(*)) OVER w total FROM m GROUP BY time(5m) FILL (1) WINDOW w AS ()) s
----
5 | a | 0
15 | a | 1
10 | b | 2
15 | b | 0
1 | -1
2 | -1
6 | 24

SELECT host, SUM(v) FROM m GROUP BY host FILL (0)
----
error 1210: needs buckets

SELECT SUM(v) FROM m GROUP BY time(5m) FILL ('none')
----
error 1210: does not suit

SELECT SUM(v) FROM m GROUP BY time(5m) FILL (NEXT)
----
error 1064: PREVIOUS, LINEAR or a constant

SELECT COUNT(*) FROM (SELECT 1 AS n) t GROUP BY time(1h)
----
error 1210: has 0

# The day on which the clocks go back has 25 hours, in either type.
SET time_zone = 'America/New_York';
CREATE TABLE local (ts DATETIME, v INT);
SELECT COUNT(*) FROM (SELECT SUM(v) FROM m WHERE ts >= '2024-11-03' AND ts < '2024-11-04' GROUP BY time(1h) FILL (0)) s;
SELECT COUNT(*) FROM (SELECT SUM(v) FROM local WHERE ts >= '2024-11-03' AND ts < '2024-11-04' GROUP BY time(1h) FILL (0)) s;
SELECT TIME_BUCKET(INTERVAL 5 MINUTE, '2024-03-10 12:34:56'), TIME_BUCKET('1 day', '2024-03-10 12:00'), TIME_BUCKET('2 hours 30 minutes', '1970-01-01 00:00'), TIME_BUCKET(INTERVAL 1 QUARTER, '2024-06-30');
SET time_zone = 'UTC'
----
25
24
2024-03-10 12:30:00 | 2024-03-10 00:00:00 | 1970-01-01 00:00:00 | 2024-04-01 00:00:00

SELECT TIME_BUCKET('5 fortnights', NOW())
----
error 1210: such as '5 minutes'

SELECT MINUTE(time(10m)), INCREASE(v), ROUND(RATE(v) * 600, 6), ROUND(TIME_WEIGHTED_AVG(v), 3) FROM m WHERE host = 'a' GROUP BY time(10m) ORDER BY 1;
SELECT host, INCREASE(v), ROUND(RATE(v) * 900, 6), TIME_WEIGHTED_AVG(v) FROM m GROUP BY host ORDER BY host
----
0 | 10 | 10 | 16.667
10 | 25 | 25 | 30
a | 35 | 35 | 18
b | 0 | NULL | 7

SELECT RATE(v) FROM m GROUP BY HOUR(ts)
----
error 1210: needs the seconds of each bucket

SELECT INCREASE(v) FROM m GROUP BY host WITH ROLLUP
----
error 1235: one series

SELECT * FROM GENERATE_SERIES(1, 3);
SELECT n FROM GENERATE_SERIES(1, 0, -0.5) AS n;
SELECT d FROM GENERATE_SERIES(DATE '2024-01-31', DATE '2024-03-31', INTERVAL 1 MONTH) AS g (d);
SELECT * FROM GENERATE_SERIES('2024-01-01 12:00', '2024-01-01', '-12h');
SELECT COUNT(*), SUM(b) FROM GENERATE_SERIES(1, 4) a, GENERATE_SERIES(1, a) b;
SELECT COUNT(*) FROM GENERATE_SERIES(9223372036854775806, 9223372036854775807);
SELECT COUNT(*) FROM GENERATE_SERIES(1, NULL)
----
1
2
3
1.0
0.5
0.0
2024-01-31
2024-02-29
2024-03-31
2024-01-01 12:00:00
2024-01-01 00:00:00
10 | 20
2
0

SELECT * FROM GENERATE_SERIES(1, 2, 0)
----
error 1210: the step is zero

SELECT * FROM GENERATE_SERIES('2024-01-01', '2024-02-01')
----
error 1210: two times and a step

SELECT n, LAG(x) IGNORE NULLS OVER w, LEAD(x, 2, -1) IGNORE NULLS OVER w, LAST_VALUE(x IGNORE NULLS) OVER w, FIRST_VALUE(x) IGNORE NULLS OVER (w ROWS 1 PRECEDING), LAG(x) RESPECT NULLS OVER w
FROM (SELECT n, IF(n IN (2, 5, 6), n * 10, NULL) x FROM GENERATE_SERIES(1, 6) n) t WINDOW w AS (ORDER BY n) ORDER BY n
----
1 | NULL | 50 | NULL | NULL | NULL
2 | NULL | 60 | 20 | 20 | NULL
3 | 20 | 60 | 20 | 20 | 20
4 | 20 | 60 | 20 | NULL | NULL
5 | 20 | -1 | 50 | 50 | NULL
6 | 50 | -1 | 60 | 50 | 50

CREATE TABLE prices (host VARCHAR(5), since DATETIME, price INT);
INSERT INTO prices VALUES ('a', '2024-01-01 00:04', 2), ('a', '2024-01-01 00:10', 3);
CREATE VIEW priced AS SELECT MINUTE(ts) AS at, price FROM m Asof LEFT JOIN prices p ON m.host = p.host AND ts >= since

SELECT * FROM priced ORDER BY at;
SELECT COUNT(*) FROM priced WHERE price = 2;
SELECT COUNT(*) FROM m AS asof JOIN prices USING (host)
----
1 | NULL
4 | 2
11 | NULL
12 | NULL
16 | 3
1
6

SELECT * FROM m ASOF JOIN prices p ON m.host = p.host
----
error 1210: no time to go by

SELECT * FROM m ASOF JOIN prices ON ts >= since OR price > 1
----
error 1210: cannot be used

SELECT * FROM m ASOF JOIN prices USING (host)
----
error 1064: needs an ON

# In continuous queries, with repair.
CREATE CQ top BEGIN SELECT * INTO top FROM (SELECT host, SUM(v) AS total, RANK() OVER (ORDER BY SUM(v) DESC) AS place FROM m GROUP BY time(10m), host) AS r WHERE place = 1 END;
CREATE CQ shares BEGIN SELECT host, SUM(v) / SUM(SUM(v)) OVER () AS share, MEDIAN(v) AS middle INTO shares FROM m GROUP BY time(10m), host END;
CREATE CQ busiest BEGIN SELECT MAX(n) AS most INTO busiest FROM (SELECT host, COUNT(*) AS n FROM m GROUP BY time(1h), host) AS c END;
CREATE CQ costs BEGIN SELECT SUM(v * price) AS cost INTO costs FROM m ASOF JOIN prices p ON m.host = p.host AND m.ts >= p.since GROUP BY time(1h) END;
WAIT FOR CQ top; WAIT FOR CQ shares; WAIT FOR CQ busiest; WAIT FOR CQ costs;
INSERT INTO m VALUES ('2024-01-01 00:13', 'b', 128), ('2024-01-01 00:14', 'b', NULL); INSERT INTO prices VALUES ('b', '2024-01-01 00:12', 1);
ALTER TABLE m RENAME COLUMN v TO value;
WAIT FOR CQ top; WAIT FOR CQ shares; WAIT FOR CQ busiest; WAIT FOR CQ costs

SELECT MINUTE(ts), host, total FROM top ORDER BY ts;
SELECT MINUTE(ts), host, share, middle FROM shares ORDER BY ts, host;
SELECT most, cost FROM busiest JOIN costs USING (ts)
----
0 | a | 30
10 | b | 135
0 | a | 1.0000 | 15
10 | a | 0.2500 | 45
10 | b | 0.7500 | 67.5
4 | 303

CREATE CQ c BEGIN SELECT total INTO c FROM (SELECT host, SUM(value) AS total FROM m GROUP BY time(1h), host) AS r END
----
error 1210: host must be a select item

CREATE CQ c BEGIN SELECT INCREASE(value) AS rise INTO c FROM m GROUP BY time(1h, 30m) END
----
error 1210: neither overlap nor leave gaps
