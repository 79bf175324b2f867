# Where MySQL's answer in a repeated hour depends on its plan, ours does not.

CREATE TABLE keyed (ts TIMESTAMP PRIMARY KEY, n INT);
CREATE TABLE heap (ts TIMESTAMP, n INT);
INSERT INTO keyed VALUES ('2024-11-03 05:10:00', 1), ('2024-11-03 05:50:00', 2), ('2024-11-03 06:10:00', 3), ('2024-11-03 06:50:00', 4);
INSERT INTO heap SELECT * FROM keyed ORDER BY n DESC;
SET time_zone = 'America/New_York'

# Copies and rebuilds keep the instant.
CREATE TABLE copied (ts TIMESTAMP(3), n INT, KEY (ts)); INSERT INTO copied SELECT ts, n FROM keyed;
CREATE TABLE made AS SELECT ts, n FROM copied; ALTER TABLE made ADD COLUMN extra INT;
SELECT n, UNIX_TIMESTAMP(ts) FROM made ORDER BY ts DESC
----
4 | 1730616600.000
3 | 1730614200.000
2 | 1730613000.000
1 | 1730610600.000

# A plain time matches both passes.
SELECT n FROM keyed WHERE ts <= '2024-11-03 01:10:00' ORDER BY ts; SELECT n FROM heap WHERE ts <= '2024-11-03 01:10:00' ORDER BY ts
----
1
3
1
3

# One with an offset is an instant.
SELECT n FROM keyed WHERE ts BETWEEN '2024-11-03 01:50:00-04:00' AND '2024-11-03 01:10:00-05:00' ORDER BY ts;
SELECT n FROM heap WHERE ts >= '2024-11-03 05:50:00Z' AND '2024-11-03 06:50:00Z' > ts ORDER BY ts;
SELECT n FROM keyed WHERE ts IN ('2024-11-03 06:50:00Z', '2024-01-01')
----
2
3
2
3
4

SELECT k.n, h.n FROM keyed k JOIN heap h ON k.ts = h.ts ORDER BY k.ts
----
1 | 1
2 | 2
3 | 3
4 | 4

SELECT COUNT(DISTINCT ts), UNIX_TIMESTAMP(MAX(ts)), UNIX_TIMESTAMP(MIN(ts)) FROM heap WHERE n IN (2, 3)
----
2 | 1730614200 | 1730613000

SELECT n, LAG(n) OVER (ORDER BY ts) FROM heap ORDER BY n
----
1 | NULL
2 | 1
3 | 2
4 | 3

SELECT TIME_BUCKET('1h', ts) AS hour, UNIX_TIMESTAMP(TIME_BUCKET('1h', ts)) AS epoch, SUM(n), FIRST(n, ts), LAST(n, ts) FROM heap GROUP BY hour, epoch ORDER BY hour
----
2024-11-03 01:00:00 | 1730610000 | 3 | 1 | 2
2024-11-03 01:00:00 | 1730613600 | 7 | 3 | 4

SELECT TIME_BUCKET('1mo', ts), TIME_BUCKET('1cd', ts, 'Asia/Tokyo'), TIME_BUCKET('1y', ts, 'UTC', '2020-04-01'), TIME_BUCKET('1cw', '2024-11-03 12:00:00') FROM keyed WHERE n = 1
----
2024-11-01 00:00:00 | 2024-11-02 11:00:00 | 2024-03-31 20:00:00 | 2024-10-28 00:00:00

SELECT TIME_BUCKET('2moons', ts) FROM keyed
----
error 1210: TIME_BUCKET
