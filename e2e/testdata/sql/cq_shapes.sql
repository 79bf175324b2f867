CREATE TABLE t (ts TIMESTAMP, site VARCHAR(5), v INT, KEY (ts));
CREATE TABLE sites (site VARCHAR(5) PRIMARY KEY, region TEXT);
INSERT INTO sites VALUES ('a', 'north');
INSERT INTO t VALUES ('2024-01-01 01:10:00', 'a', 10), ('2024-01-01 01:50:00', 'a', 2), ('2024-01-01 04:20:00', 'a', 42), ('2024-01-01 02:00:00', NULL, 5)

# A join, HAVING, an end offset and no time(): the stamp is the window's start.
CREATE CQ joined RESAMPLE EVERY 2h RANGE 3h, 1h BEGIN
  SELECT region, SUM(v) / COUNT(*) AS mean, FIRST(v) AS opening INTO joined FROM t LEFT JOIN sites USING (site) GROUP BY region HAVING SUM(v) > 5
END; REFRESH CQ joined

SELECT HOUR(ts), region, mean + 0e0, opening FROM joined ORDER BY ts
----
1 | north | 6 | 10
3 | north | 42 | 42

# A copy keeps each row's own time.
CREATE CQ copier RESAMPLE EVERY 1cd BEGIN SELECT * INTO large FROM t WHERE v >= 10 END; REFRESH CQ copier;
UPDATE t SET v = 3 WHERE v = 10; REFRESH CQ copier

SELECT * FROM large
----
2024-01-01 04:20:00.000000 | a | 42

ALTER TABLE t ADD COLUMN extra INT
----
error 1210: test.copier

# An existing target, by its column list. Rows at other stamps are left alone.
CREATE TABLE report (id INT AUTO_INCREMENT PRIMARY KEY, day DATE, total INT, note VARCHAR(9) DEFAULT 'computed', UNIQUE KEY (day));
INSERT INTO report (day, total, note) VALUES ('2020-01-01', 1, 'by hand');
CREATE CQ daily TIME ZONE 'America/New_York' BEGIN SELECT SUM(v) AS v INTO report (day, total) FROM t GROUP BY time(1cd) END;
REFRESH CQ daily; REFRESH CQ daily

SELECT day, total, note FROM report ORDER BY day
----
2020-01-01 | 1 | by hand
2023-12-31 | 52 | computed

# Other time columns. Sao Paulo skipped midnight on 2018-11-04.
CREATE TABLE kinds (day DATE, ns BIGINT, v INT);
INSERT INTO kinds VALUES ('2018-11-03', 1704067199999999999, 1), ('2018-11-04', 1704067200000000000, 2);
CREATE CQ by_day TIME ZONE 'America/Sao_Paulo' BEGIN SELECT SUM(v) AS v INTO by_day FROM kinds GROUP BY time(1cd) END;
CREATE CQ by_ns TIME COLUMN ns UNIT ns BEGIN SELECT SUM(v) AS v INTO by_ns FROM kinds GROUP BY time(1y) END;
REFRESH CQ by_day; REFRESH CQ by_ns

SELECT * FROM by_day; SELECT * FROM by_ns
----
2018-11-03 03:00:00.000000 | 1
2018-11-04 03:00:00.000000 | 2
1672531200000000000 | 1
1704067200000000000 | 2

DROP DATABASE test; SELECT COUNT(*) FROM sys.CONTINUOUS_QUERIES
----
0
