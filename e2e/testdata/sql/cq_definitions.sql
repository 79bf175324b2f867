CREATE TABLE readings (ts TIMESTAMP, meter VARCHAR(10), kwh DECIMAL(8,3), site INT, PRIMARY KEY (ts, meter));
CREATE TABLE two_times (created DATETIME, closed DATE, epoch BIGINT, n INT);
CREATE TABLE timeless (n INT);
SET time_zone = 'America/New_York'

CREATE CONTINUOUS QUERY monthly RESAMPLE EVERY 1mo
BEGIN SELECT meter, SUM(kwh) AS kwh, COUNT(*) AS n INTO monthly_usage FROM readings GROUP BY time(1mo), meter END

SELECT column_name, column_type, is_nullable, column_key FROM information_schema.columns WHERE table_name = 'monthly_usage' ORDER BY ordinal_position
----
ts | timestamp(6) | NO | PRI
meter | varchar(10) | NO | PRI
kwh | decimal(30,3) | YES | 
n | bigint | YES | 

SELECT NAME, STATE, `EVERY`, START_OFFSET, BOUNDARY, EXPLICIT_BOUNDARY, TIME_ZONE, TIMEOUT_POLICY, SOURCE, TARGET, FORMAT_VERSION, DEFINER FROM sys.CONTINUOUS_QUERIES
----
monthly | ACTIVE | 1mo | 1mo | 1970-01-01 00:00:00.000000 | 0 | America/New_York | BLOCKED | test.readings | test.monthly_usage | 3 | root@%

EXPLAIN CQ monthly FROM '2024-03-15' LIMIT 2
----
651 | 2024-04-01T00:00:00-04:00 | 2024-03-01T00:00:00-05:00 | 2024-04-01T00:00:00-04:00 | 2592000000
652 | 2024-05-01T00:00:00-04:00 | 2024-04-01T00:00:00-04:00 | 2024-05-01T00:00:00-04:00 | 2678400000

SHOW CREATE CQ monthly
----
monthly | CREATE CONTINUOUS QUERY `test`.`monthly`
  RESAMPLE EVERY 1mo RANGE 1mo
  TIMEOUT POLICY BLOCKED
  TIME ZONE 'America/New_York'
  TIME COLUMN `ts`
  LATE DATA REPAIR
BEGIN
  SELECT meter, SUM(kwh) AS kwh, COUNT(*) AS n INTO monthly_usage FROM readings GROUP BY time(1mo), meter
END

CREATE CQ MONTHLY BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings GROUP BY time(1h) END
----
error 1537

CREATE CQ IF NOT EXISTS monthly BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings GROUP BY time(1h) END

CREATE CQ c RESAMPLE EVERY 2months BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings END
----
error 1064

CREATE CQ c BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings END
----
error 1210: EVERY

CREATE CQ c RESAMPLE EVERY 1mo RANGE 30d BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings END
----
error 1210: ambiguous

CREATE CQ c RESAMPLE EVERY 500ms BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings END
----
error 1210: --min-every

CREATE CQ c RESAMPLE EVERY 1h BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings GROUP BY time(2h) END
----
error 1210: RANGE 2h

CREATE CQ c RESAMPLE EVERY 1y BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings GROUP BY time(1s) END
----
error 1210: buckets

CREATE CQ c RESAMPLE EVERY 1cd BOUNDARY '2024-11-03 01:30:00' BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings END
----
error 1210: offset

CREATE CQ c TIME ZONE 'Mars/Olympus' BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings GROUP BY time(1h) END
----
error 1210: Mars/Olympus

CREATE CQ c BEGIN SELECT SUM(kwh) AS kwh INTO x FROM readings WHERE ts > NOW() GROUP BY time(1h) END
----
error 1210: time column ts and the present time

CREATE CQ c BEGIN SELECT SUM(n) AS n INTO x FROM two_times GROUP BY time(1h) END
----
error 1210: (created, closed)

CREATE CQ c TIME COLUMN epoch BEGIN SELECT SUM(n) AS n INTO x FROM two_times GROUP BY time(1h) END
----
error 1210: UNIT

CREATE CQ c TIME COLUMN epoch UNIT s BEGIN SELECT SUM(n) AS n INTO x FROM two_times GROUP BY time(1500ms) END
----
error 1210: ticks

CREATE CQ c BEGIN SELECT SUM(n) AS n INTO x FROM timeless GROUP BY time(1h) END
----
error 1210: no TIMESTAMP

CREATE CQ c BEGIN SELECT SUM(nothing) AS n INTO x FROM readings GROUP BY time(1h) END
----
error 1054

CREATE CQ c BEGIN SELECT site, SUM(kwh) AS kwh INTO x FROM readings GROUP BY time(1h) END
----
error 1055: Expression #1 of SELECT list is not

CREATE CQ c BEGIN SELECT SUM(kwh) AS kwh INTO x FROM nowhere GROUP BY time(1h) END
----
error 1146

CREATE CQ c BEGIN SELECT MAX(ts) AS ts INTO x FROM readings GROUP BY time(1h) END
----
error 1210: another name

CREATE CQ c BEGIN SELECT meter, SUM(kwh) AS kwh INTO monthly_usage FROM readings GROUP BY time(1h), meter END
----
error 1210: already the target of continuous query test.monthly

CREATE CQ c BEGIN SELECT meter, SUM(kwh) AS kwh INTO readings FROM monthly_usage GROUP BY time(1y), meter END
----
error 1210: cycle

CREATE CQ c BEGIN SELECT SUM(kwh) AS kwh INTO timeless FROM readings GROUP BY time(1h) END
----
error 1210: has no column ts

CREATE CQ c BEGIN SELECT SUM(kwh) AS n INTO two_times (closed, n) FROM readings GROUP BY time(1h) END
----
error 1210: cannot hold each row's time

# None of those has left anything.
SHOW TABLES; SELECT COUNT(*) FROM sys.CONTINUOUS_QUERIES
----
monthly_usage
readings
timeless
two_times
1

DROP TABLE readings
----
error 1210: test.monthly, which reads table test.readings

ALTER TABLE readings DROP COLUMN kwh
----
error 1210: reads column kwh

ALTER TABLE readings MODIFY ts DATETIME
----
error 1210: reads column ts

ALTER TABLE monthly_usage ADD COLUMN price INT NOT NULL
----
error 1210: no value to column price

RENAME TABLE monthly_usage TO other
----
error 1210: writes table

ALTER TABLE readings DROP COLUMN site; ALTER TABLE monthly_usage ADD COLUMN price INT; CREATE INDEX by_meter ON readings (meter)

INSERT INTO readings VALUES ('2024-02-29 23:59:59', 'a', 1), ('2024-03-01 00:00:00', 'a', 2), ('2024-03-31 23:00:00', 'a', 4), ('2024-03-05', 'b', 8)

REFRESH CQ monthly FROM '2024-02-02' TO '2024-04-30' NO WAIT

@x until
SELECT KIND, STATUS, RANGE_START, RANGE_END, PROGRESS FROM sys.COMPUTE_JOBS WHERE KIND = 'CQ_REFRESH'
----
CQ_REFRESH | COMPLETED | 2024-03-01 05:00:00.000000 | 2024-04-01 04:00:00.000000 | 1

# A group that has gone disappears.
DELETE FROM readings WHERE meter = 'b'; REFRESH CQ monthly

SELECT ts, meter, kwh, n FROM monthly_usage
----
2024-02-01 00:00:00.000000 | a | 1.000 | 1
2024-03-01 00:00:00.000000 | a | 6.000 | 2

DROP CQ monthly; DROP CQ IF EXISTS monthly; SELECT COUNT(*) FROM monthly_usage; SHOW CQS; DROP TABLE readings
----
2

REFRESH CQ monthly
----
error 1539
