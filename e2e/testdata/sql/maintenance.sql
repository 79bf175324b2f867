CREATE TABLE readings (meter INT, ts TIMESTAMP, kwh INT, PRIMARY KEY (meter, ts), UNIQUE (kwh));
INSERT INTO readings VALUES (1, NOW() - INTERVAL 14 MONTH, 1), (2, NOW() - INTERVAL 14 MONTH, 2), (1, NOW() - INTERVAL 12 MONTH, 3);
SET @loaded = LAST_COMMIT_TSO() + 1

SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_NAME = 'readings'
----
3

ALTER TABLE readings SET MAINTENANCE (retention = '13mo', history = '7d', min_interval = '10m');
MAINTAIN TABLE readings

SELECT kwh, (SELECT COUNT(*) FROM readings@incr('startTso' = @loaded)), (SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_NAME = 'readings') FROM readings
----
3 | 0 | 1

CHECK TABLE readings
----
test.readings | check | status | OK

SELECT ACTIVITY, POLICY, LAST_ERROR, j.KIND, j.STATUS FROM sys.MAINTENANCE m JOIN sys.COMPUTE_JOBS j ON j.ID = JOB_ID WHERE TABLE_NAME = 'readings' ORDER BY 1
----
ANALYZE | min_interval = '10m' | NULL | ANALYZE | COMPLETED
CLEANUP | min_interval = '10m' | NULL | CLEANUP | COMPLETED
COMPACT | min_interval = '10m' | NULL | COMPACT | COMPLETED
EXPIRE | history = '7d', min_interval = '10m' | NULL | EXPIRE | COMPLETED
RETAIN | retention = '13mo', time_column = 'ts', min_interval = '10m' /* +00:00 */ | NULL | RETAIN | COMPLETED
SETTLE | min_interval = '10m' | NULL | SETTLE | COMPLETED

# Work put off for min_interval is still owed.
INSERT INTO readings VALUES (1, NOW(), 4)

SELECT STATE, TABLE_TSO = LAST_COMMIT_TSO(), MEASURED_TSO < TABLE_TSO FROM sys.MAINTENANCE WHERE TABLE_NAME = 'readings' AND ACTIVITY = 'ANALYZE'
----
OWED | 1 | 1

# A commit's signal starts it long before the next pass.
ALTER TABLE readings SET MAINTENANCE (min_interval = '0s');
INSERT INTO readings VALUES (3, NOW() - INTERVAL 2 YEAR, 5)

@main until
SELECT COUNT(*) FROM readings WHERE meter = 3
----
0

ALTER TABLE readings MODIFY ts DATETIME
----
error 1210: goes by column ts

ALTER TABLE readings RENAME COLUMN ts TO at;
ALTER TABLE readings SET MAINTENANCE (retention = 'off');
ALTER TABLE readings MODIFY at DATETIME

# A locked row is left for the next run, and one with no time for ever.
CREATE TABLE events (id INT PRIMARY KEY, ms BIGINT, created DATE, closed DATETIME);
INSERT INTO events (id, ms) VALUES (1, 1000), (2, 2000), (3, NULL), (4, UNIX_TIMESTAMP() * 1000)

ALTER TABLE events SET MAINTENANCE (retention = '1d')
----
error 1210: several time columns (created, closed)

ALTER TABLE events SET MAINTENANCE (retention = '1d', time_column = 'ms')
----
error 1210: time_unit

ALTER TABLE events SET MAINTENANCE (time_column = 'nothing')
----
error 1210: no column nothing

ALTER TABLE events SET MAINTENANCE (retention = '1d', time_column = 'ms', time_unit = 'ms');
MAINTAIN TABLE events RETAIN;
INSERT INTO events (id, ms) VALUES (1, 1000), (2, 2000)

@holder
BEGIN;
SELECT id FROM events WHERE id = 2 FOR UPDATE

MAINTAIN TABLE events RETAIN

SELECT GROUP_CONCAT(id ORDER BY id), (SELECT STATE FROM sys.MAINTENANCE WHERE TABLE_NAME = 'events' AND ACTIVITY = 'RETAIN') FROM events
----
2,3,4 | OWED

@holder
ROLLBACK

CREATE TABLE parent (id INT PRIMARY KEY, ts DATETIME);
CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES parent (id))

ALTER TABLE parent SET MAINTENANCE (retention = '1d')
----
error 1210: foreign key

CREATE TABLE notes (id INT, FOREIGN KEY (id) REFERENCES events (id))
----
error 1210: retention

ALTER TABLE events SET MAINTENANCE (retention = '99999999y')
----
error 1210: retention

MAINTAIN TABLE nothing
----
error 1146

CREATE USER keeper;
GRANT ALTER ON test.events TO keeper

@keeper login keeper
MAINTAIN TABLE test.events COMPACT;
ALTER TABLE test.events SET MAINTENANCE (history = '2h')

@keeper
SELECT DISTINCT TABLE_NAME FROM sys.MAINTENANCE
----
events

@keeper
MAINTAIN TABLE test.events
----
error 1142: DELETE

@keeper
ALTER TABLE test.events SET MAINTENANCE (retention = '1s')
----
error 1142: DELETE

@keeper
MAINTAIN TABLE test.parent ANALYZE
----
error 1142: ALTER

DROP USER keeper
