CREATE TABLE t (ts TIMESTAMP, site INT NOT NULL, v DECIMAL(6,1), PRIMARY KEY (ts, site));
INSERT INTO t VALUES ('2024-01-01', 1, 1.5), ('2024-01-31 23:30:00', 2, 10);
CREATE CQ c TIME ZONE 'Europe/Berlin' BEGIN SELECT SUM(v) AS total INTO sums FROM t GROUP BY time(1cd) END; WAIT FOR CQ c

# OR REPLACE keeps the zone, and leaves no row of the old grid.
CREATE OR REPLACE CQ c BEGIN SELECT SUM(v) AS total INTO sums FROM t GROUP BY time(1mo) END;
WAIT FOR CQ c; SELECT * FROM sums ORDER BY ts
----
2023-12-31 23:00:00.000000 | 1.5
2024-01-31 23:00:00.000000 | 10.0

# The target follows its query's items and keys.
CREATE OR REPLACE CQ c TIME ZONE 'UTC' BEGIN SELECT site, MAX(v) AS v, SUM(v) AS total INTO sums FROM t GROUP BY time(1mo), site END;
WAIT FOR CQ c; SELECT * FROM sums ORDER BY site
----
2024-01-01 00:00:00.000000 | 1 | 1.5 | 1.5
2024-01-01 00:00:00.000000 | 2 | 10.0 | 10.0

CREATE OR REPLACE CQ c BEGIN SELECT site, SUM(v) AS total INTO sums FROM t GROUP BY time(1mo), site END;
CREATE CQ next_ BEGIN SELECT site, SUM(total) AS total INTO years FROM sums GROUP BY time(1y), site END;
CREATE CQ copier RESAMPLE EVERY 1d BEGIN SELECT site, v INTO copied FROM t END

# And the whole chain follows the source's types and names.
ALTER TABLE t MODIFY v DECIMAL(9,3), MODIFY site BIGINT NOT NULL; INSERT INTO t VALUES ('2024-01-02', 5000000000, 0.044);
ALTER TABLE t RENAME COLUMN site TO place; ALTER TABLE t RENAME COLUMN v TO kwh; ALTER TABLE t RENAME COLUMN ts TO at_;
UPDATE t SET kwh = 1.501 WHERE place = 1; WAIT FOR CQ next_; WAIT FOR CQ copier;
SELECT YEAR(at_), place, total FROM years ORDER BY place; SELECT DAY(at_), place, kwh FROM copied ORDER BY place
----
2024 | 1 | 1.501
2024 | 2 | 10.000
2024 | 5000000000 | 0.044
1 | 1 | 1.501
31 | 2 | 10.000
2 | 5000000000 | 0.044

ALTER TABLE sums RENAME COLUMN total TO energy; DELETE FROM t WHERE place > 1; WAIT FOR CQ next_; SELECT energy FROM sums; SELECT total FROM years
----
1.501
1.501

CREATE OR REPLACE CQ copier RESAMPLE EVERY 1h BEGIN SELECT place, kwh, kwh * 2 AS twice INTO copied FROM t END;
WAIT FOR CQ copier; SELECT place, twice FROM copied
----
1 | 3.002

# Buckets must nest in the next level's. The refusal names a clause that mends it.
CREATE TABLE r (ts TIMESTAMP PRIMARY KEY, v INT);
SET time_zone = 'Asia/Kolkata';
INSERT INTO r VALUES ('2024-01-31 23:45:00', 1), ('2024-02-01 00:15:00', 10), ('2024-02-01 00:45:00', 100);
CREATE CQ h BEGIN SELECT SUM(v) AS v INTO hourly FROM r GROUP BY time(1h) END

CREATE CQ m BEGIN SELECT SUM(v) AS v INTO monthly FROM hourly GROUP BY time(1mo) END
----
error 1210: in test.h write RESAMPLE BOUNDARY

CREATE OR REPLACE CQ h RESAMPLE BOUNDARY '2024-01-01' BEGIN SELECT SUM(v) AS v INTO hourly FROM r GROUP BY time(1h) END;
CREATE CQ m BEGIN SELECT SUM(v) AS v INTO monthly FROM hourly GROUP BY time(1mo) END;
WAIT FOR CQ m; SELECT MONTH(ts), v FROM monthly ORDER BY ts
----
1 | 1
2 | 110

CREATE OR REPLACE CQ h BEGIN SELECT SUM(v) AS v INTO hourly FROM r GROUP BY time(1cw) END
----
error 1210: in test.h write GROUP BY time(1cd)

CREATE OR REPLACE CQ h RESAMPLE EVERY 30m RANGE 1h BEGIN SELECT SUM(v) AS v INTO hourly FROM r GROUP BY time(1h) END
----
error 1210: overlap

SET time_zone = 'Europe/Berlin'; CREATE CQ d BEGIN SELECT SUM(v) AS v INTO daily FROM r GROUP BY time(1d) END

CREATE CQ dm BEGIN SELECT SUM(v) AS v INTO x FROM daily GROUP BY time(1mo) END
----
error 1210: in test.d write GROUP BY time(1cd)

# Buckets that overlap get a warning, unless their step is named.
CREATE CQ o RESAMPLE EVERY 30m RANGE 1h BEGIN SELECT SUM(v) AS v INTO o FROM r GROUP BY time(1h) END; SHOW COUNT(*) WARNINGS;
CREATE OR REPLACE CQ o RESAMPLE EVERY 30m RANGE 1h BEGIN SELECT SUM(v) AS v INTO o FROM r GROUP BY time(1h, 30m) END; SHOW COUNT(*) WARNINGS
----
1
0

# Buckets must nest through a copy too, and at the offsets that the zone had when the rows were written.
SET time_zone = 'UTC'; CREATE CQ w BEGIN SELECT SUM(v) AS v INTO weeks FROM r GROUP BY time(1cw) END;
CREATE CQ wc RESAMPLE EVERY 2s BEGIN SELECT v INTO weeks_again FROM weeks END

CREATE CQ x BEGIN SELECT SUM(v) AS v INTO x FROM weeks_again GROUP BY time(1mo) END
----
error 1210: buckets of test.w do not nest

CREATE CQ fortnights BEGIN SELECT SUM(v) AS v INTO fortnights FROM weeks_again GROUP BY time(2cw) END; WAIT FOR CQ fortnights; SELECT SUM(v) FROM fortnights
----
111

CREATE CQ u BEGIN SELECT SUM(v) AS v INTO utc FROM r GROUP BY time(1h) END; INSERT INTO r VALUES ('2015-02-01 04:15', 1)

CREATE CQ x TIME ZONE 'America/Caracas' BEGIN SELECT SUM(v) AS v INTO x FROM utc GROUP BY time(1mo) END
----
error 1210: in test.u write GROUP BY time(30m)

# A target that is just as the query would have made it, as one from a dump is, follows it too.
DROP CQ u; CREATE CQ u BEGIN SELECT SUM(v) AS v INTO utc FROM r GROUP BY time(1h) END;
CREATE OR REPLACE CQ u BEGIN SELECT SUM(v) AS v, COUNT(*) AS n INTO utc FROM r GROUP BY time(1h) END
